#include "models/sk/couplings.h"

#include "base/lanes_math.h"

double mx_sk_typical_field(const mx_sk_parameters *parameters) {
    const mx_sk_bonds *file = parameters->couplings_file.data;
    double spins = (double)parameters->spins;
    double squares = file ? 2 * file->square_sum / spins : spins - 1;
    return hypot(parameters->coupling_scale * sqrt(squares), parameters->field);
}

/* No row's sum of |J| exceeds this. A Gaussian row passes it with a chance below exp(-14^2 / 2), by
   the concentration of Lipschitz functions. */
static double row_sum_bound(const mx_sk_parameters *parameters) {
    const mx_sk_bonds *file = parameters->couplings_file.data;
    double spins = (double)parameters->spins;
    if (file)
        return file->row_sum;
    return parameters->couplings == MX_SK_PM1 ? spins : 0.8 * spins + 14 * sqrt(spins);
}

/* The integer that stands for J = 1: as large as keeps every local field within an int32_t. The
   field has a say only if it outweighs all the couplings of a spin. */
static double resolution_of(const mx_sk_parameters *parameters) {
    const mx_sk_bonds *file = parameters->couplings_file.data;
    double denominator = file ? file->denominator : 1;
    double largest =
        fmax(row_sum_bound(parameters), fabs(parameters->field / parameters->coupling_scale));
    return ldexp(denominator, ilogb((0x1p30 - 2 * MX_SK_MAX_SPINS) / (denominator * largest)));
}

/* To the nearest integer, without a call to libm. */
static int32_t rounded(double x) {
    return (int32_t)(x + 0x1.8p52 - 0x1.8p52);
}

enum { PAIRS = 16, DOUBLES = MX_LANES / 2 };

/* Marsaglia's polar method, in batches so that the logarithms overlap. */
static void draw_gaussians(mx_pcg *stream, double batch[2 * PAIRS]) {
    double *x = batch, *y = batch + PAIRS;
    mx_f64s squares[PAIRS / DOUBLES], logs[PAIRS / DOUBLES];
    for (int kept = 0; kept < PAIRS;) {
        x[kept] = 2 * mx_pcg_uniform(stream) - 1;
        y[kept] = 2 * mx_pcg_uniform(stream) - 1;
        double square = x[kept] * x[kept] + y[kept] * y[kept];
        ((double *)squares)[kept] = square;
        kept += square < 1;
    }
    for (int v = 0; v < PAIRS / DOUBLES; v++)
        logs[v] = -2 * mx_log_lanes(squares[v]) / squares[v];
    for (int k = 0; k < PAIRS; k++) {
        double factor = sqrt(((double *)logs)[k]);
        x[k] *= factor;
        y[k] *= factor;
    }
}

static void draw_signs(mx_pcg *stream, double batch[2 * PAIRS]) {
    uint32_t bits = mx_pcg_next(stream);
    for (int k = 0; k < 2 * PAIRS; k++)
        batch[k] = 1 - 2 * (int)(bits >> k & 1);
}

static void draw_lower_triangle(const mx_sk *sk, int64_t sample, double factor, int32_t *matrix) {
    const mx_sk_parameters *parameters = sk->parameters;
    bool gaussian = parameters->couplings == MX_SK_GAUSSIAN;
    mx_pcg stream =
        mx_pcg_stream((uint64_t)parameters->instance_seed,
                      gaussian ? "gaussian couplings" : "pm1 couplings", sample, sk->spins);
    double batch[2 * PAIRS];
    size_t used = 0;
    for (int i = 1; i < sk->spins; i++)
        for (int j = 0; j < i; j++, used++) {
            if (used % MX_COUNT_OF(batch) == 0)
                (gaussian ? draw_gaussians : draw_signs)(&stream, batch);
            matrix[i * sk->pitch + j] = rounded(factor * batch[used % MX_COUNT_OF(batch)]);
        }
}

/* In strips, so that each cache line is fetched once. */
static void mirror_lower_triangle(const mx_sk *sk, int32_t *matrix) {
    for (int first = 0; first < sk->spins; first += 16)
        for (int j = 0; j < first + 16; j++)
            for (int i = MX_MAX(first, j + 1); i < first + 16; i++)
                matrix[j * sk->pitch + i] = matrix[i * sk->pitch + j];
}

mx_sk *mx_sk_new(const mx_sk_parameters *parameters, int64_t sample, mx_pool *pool) {
    size_t padded = ((size_t)parameters->spins + 31) / 32 * 32;
    /* Rows a power of two apart would compete for the same cache sets. */
    size_t pitch = padded % 128 ? padded : padded + 16;
    int32_t *matrix = mx_new(pool, int32_t, (padded + 5) * pitch);
    double resolution = resolution_of(parameters), scale = parameters->coupling_scale;
    double unit = fabs(scale) / resolution, factor = copysign(resolution, scale);
    mx_sk *sk = mx_new(pool, mx_sk, 1);
    *sk = (mx_sk){.parameters = parameters,
                  .spins = (int)parameters->spins,
                  .rungs = (int)parameters->beta.count,
                  .unit = unit,
                  .couplings = matrix,
                  .pitch = pitch,
                  .field = rounded(parameters->field / unit)};
    const mx_sk_bonds *file = parameters->couplings_file.data;
    if (!file)
        draw_lower_triangle(sk, sample, factor, matrix);
    for (size_t b = 0; file && b < file->count; b++) {
        mx_entry bond = file->bonds[b];
        matrix[bond.column * pitch + bond.row] = rounded(factor * bond.value);
    }
    mirror_lower_triangle(sk, matrix);
    return sk;
}

static size_t samples_kept(const mx_sk_parameters *parameters) {
    int64_t fitting = MX_SK_KEPT_BY_DEFAULT / (parameters->spins * parameters->spins);
    if (parameters->keep_couplings == MX_SK_KEEP_AUTO)
        return (size_t)MX_MIN(parameters->samples, fitting);
    return parameters->keep_couplings == MX_SK_KEEP_ALL ? (size_t)parameters->samples : 0;
}

void mx_sk_store_couplings(const void *parameters_, mx_sink *sink) {
    const mx_sk_parameters *parameters = parameters_;
    size_t samples = samples_kept(parameters), spins = (size_t)parameters->spins;
    double factor = copysign(resolution_of(parameters), parameters->coupling_scale);
    mx_pool pool = {0};
    double *values = mx_new(&pool, double, samples *spins *spins), *next = values;
    for (size_t sample = 0; sample < samples; sample++) {
        mx_pool scratch = {0};
        const mx_sk *sk = mx_sk_new(parameters, (int64_t)sample, &scratch);
        for (int i = 0; i < sk->spins; i++)
            for (int j = 0; j < sk->spins; j++)
                *next++ = mx_sk_row(sk, i)[j] / factor + 0.0; /* -0 becomes 0 */
        mx_pool_free(&scratch);
    }
    mx_put_array(sink, &(mx_array){.path = "couplings/J",
                                   .type = MX_REALS,
                                   .rank = 3,
                                   .shape = {samples, spins, spins},
                                   .axes = {"sample", "row", "column"},
                                   .data = values,
                                   .description = "The couplings of the first samples, as used: H "
                                                  "= -coupling_scale sum_{j<k} J_jk s_j s_k - "
                                                  "field sum_j s_j"});
    mx_pool_free(&pool);
}
