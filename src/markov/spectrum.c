/* Whole spectra by LAPACK, and the choice between that and Arnoldi's method. */
#include "markov/spectrum.h"

#include <complex.h>
#include <float.h>
#include <lapacke.h>

/* The operator's columns, one after another. */
static double *columns_of(mx_operator *op, mx_pool *pool, mx_pulse *pulse) {
    size_t doubles = mx_operator_doubles(op);
    double *matrix = mx_new(pool, double, (doubles * op->size));
    double *unit = mx_new(pool, double, doubles);
    for (size_t j = 0; j < (size_t)op->size; j++) {
        unit[j * op->width] = 1;
        if (!mx_operator_power(op, 1, unit, matrix + j * doubles, pulse))
            return NULL;
        unit[j * op->width] = 0;
    }
    return matrix;
}

static bool hermitian_values(double *matrix, int n, bool is_complex, mx_eigenvalue *values,
                             mx_pool *pool) {
    double *real = mx_new(pool, double, n);
    int failure = is_complex ? LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', n, (void *)matrix, n, real)
                             : LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', n, matrix, n, real);
    for (int i = 0; i < n; i++)
        values[i] = (mx_eigenvalue){real[i], 0, 1, DBL_EPSILON * (4 + sqrt(n))};
    return !failure;
}

static bool general_values(double *matrix, int n, bool is_complex, mx_eigenvalue *values,
                           mx_pool *pool) {
    size_t doubles = (size_t)n * n * (is_complex ? 2 : 1);
    void *left = mx_new(pool, double, doubles), *right = mx_new(pool, double, doubles);
    double *parts = mx_new(pool, double, 2 * n), *scale = mx_new(pool, double, n), norm = 0;
    double *conditions = mx_new(pool, double, n), *unused = mx_new(pool, double, n);
    lapack_int low, high;
    int failure = is_complex ? LAPACKE_zgeevx(LAPACK_COL_MAJOR, 'P', 'V', 'V', 'E', n,
                                              (void *)matrix, n, (void *)parts, left, n, right, n,
                                              &low, &high, scale, &norm, conditions, unused)
                             : LAPACKE_dgeevx(LAPACK_COL_MAJOR, 'P', 'V', 'V', 'E', n, matrix, n,
                                              parts, parts + n, left, n, right, n, &low, &high,
                                              scale, &norm, conditions, unused);
    double rounding = DBL_EPSILON * (4 + sqrt(n));
    for (int i = 0; i < n; i++)
        values[i] =
            (mx_eigenvalue){parts[is_complex ? 2 * i : i], parts[is_complex ? 2 * i + 1 : n + i], 1,
                            rounding / conditions[i]};
    for (int i = 0; i < n; i++)
        mx_cap_error(values, n, i, rounding);
    return !failure;
}

static void drop_the_one(mx_spectrum *spectrum) {
    mx_sort_eigenvalues(spectrum->values, spectrum->count, MX_BY_REAL_PART);
    spectrum->values++;
    spectrum->count--;
}

mx_spectrum mx_whole_spectrum(mx_operator *op, bool hermitian, mx_pool *pool, mx_pulse *pulse) {
    mx_spectrum spectrum = {MX_WHOLE_SPECTRUM, (size_t)op->size,
                            mx_new(pool, mx_eigenvalue, op->size)};
    if (!op->size)
        return spectrum;
    mx_pool scratch = {0};
    double *matrix = columns_of(op, &scratch, pulse);
    bool found = matrix && (hermitian ? hermitian_values : general_values)(
                               matrix, op->size, op->width == 2, spectrum.values, &scratch);
    mx_pool_free(&scratch);
    if (!found)
        return (mx_spectrum){.coverage = MX_NO_SPECTRUM};
    if (op->invariant)
        drop_the_one(&spectrum);
    spectrum.count = mx_merge_eigenvalues(spectrum.values, spectrum.count);
    return spectrum;
}

static int32_t largest_whole(const mx_markov *chain, bool hermitian) {
    return (hermitian ? 1024 : 640) / (chain->order > 2 ? 2 : 1); /* complex sectors cost more */
}

bool mx_spectrum_is_whole(const mx_markov *chain, bool reversible) {
    return chain->size <= largest_whole(chain, reversible);
}

mx_spectrum mx_spectrum_of(const mx_markov *chain, mx_operator *op, bool hermitian,
                           mx_ordering ordering, double products, mx_pool *pool, mx_pulse *pulse) {
    mx_spectrum spectrum = {.coverage = MX_NO_SPECTRUM};
    /* Up to twice the usual size LAPACK is slow, but better than no answer. */
    bool has_fallback = op->size <= 2 * largest_whole(chain, hermitian);
    bool twice = !hermitian && chain->order == 1; /* it may be any matrix at all */
    if (!mx_spectrum_is_whole(chain, hermitian) && op->size > 2 * MX_ARNOLDI_VECTORS)
        spectrum = mx_leading_spectrum(op, ordering, twice,
                                       has_fallback ? 1e9 / op->terms : products, pool, pulse);
    if (!spectrum.coverage && has_fallback)
        spectrum = mx_whole_spectrum(op, hermitian, pool, pulse);
    mx_sort_eigenvalues(spectrum.values, spectrum.count, ordering);
    return spectrum;
}
