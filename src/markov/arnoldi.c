/* Leading eigenvalues by ARPACK, which left to its defaults can converge to a subleading one.

   It is therefore asked for six eigenvalues, with 30 vectors, of a filter that spreads the leading
   ones apart: P^m, or exp(m (P - I)) to order them by real part. A Rayleigh-Ritz step with P itself
   then gives the eigenvalues, and each is kept only if its residual is small and it accounts for
   the filter's eigenvalue of the same rank.

   A small residual still proves little for a matrix that is far from normal: rounding scatters a
   defective eigenvalue, and each copy has one. A second solve from another start shows that. */
#include "markov/spectrum.h"

#include "base/pcg.h"

#include <arpack.h>
#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <string.h>

enum { WANTED = 6, VECTORS = MX_ARNOLDI_VECTORS, MOST = WANTED + 1 /* with a conjugate */ };
enum { WORK = 3 * VECTORS * VECTORS + 6 * VECTORS, RESTARTS = 12 };
enum { FIRST_FILTER = 100, LONGEST_FILTER = 20000 }; /* the largest m at first, and in the end */

static const double DECAY = 3.4;     /* the filter shrinks the leading mode by exp(-DECAY) */
static const double RESIDUAL = 1e-9; /* the largest that is accepted */
/* ARPACK's tolerances, which the last of the six just meets. The loose one is tried first, as it
   mostly spares a restart and still leaves the leading values exact to rounding. */
static const double LOOSE = 1e-2, TIGHT = 1e-10;
static const double SENSITIVE = 1e-3; /* an overlap that calls for a second solve */

typedef struct {
    mx_operator *op;
    mx_ordering ordering;
    int doubles;     /* in a vector */
    int64_t power;   /* m */
    double products; /* that are left */
    double tolerance;
    mx_pcg stream;
    mx_pulse *pulse;
    double *start, *basis, *work;
    int found;             /* vectors at the front of the basis that span the leading modes */
    double filtered[MOST]; /* the moduli of the filter's eigenvalues there */
    double overlap;        /* the least between a verified value's left and right vectors there */
} arnoldi;

static double *vector_at(const arnoldi *a, int index) {
    return a->basis + (size_t)index * a->doubles;
}

static void randomize(arnoldi *a, double *vector) {
    for (int i = 0; i < a->doubles; i++)
        vector[i] = mx_pcg_uniform(&a->stream) - 0.5;
    mx_operator_deflate(a->op, vector);
}

static bool filter(arnoldi *a, const double *from, double *to) {
    a->products -= (double)a->power;
    if (a->products < 0 ||
        !(a->ordering == MX_BY_MODULUS
              ? mx_operator_power(a->op, a->power, from, to, a->pulse)
              : mx_operator_exponential(a->op, (double)a->power, from, to, a->pulse)))
        return false;
    mx_operator_deflate(a->op, to);
    return true;
}

/* Distinct eigenvalues whose phases differ by a simple fraction of a turn keep distinct powers. */
static int64_t next_prime(int64_t n) {
    n = MX_MAX(n, 3) | 1;
    for (int64_t divisor = 3; divisor * divisor <= n; divisor += 2)
        if (n % divisor == 0)
            return next_prime(n + 2);
    return n;
}

/* Chooses m from how fast the filter shrinks a random vector, which becomes the start. A chain
   with a few very slow modes needs no long filter, so m grows further only if ARPACK is slow. */
static bool choose_filter(arnoldi *a) {
    randomize(a, a->start);
    for (a->power = 7;;) {
        double before = cblas_dnrm2(a->doubles, a->start, 1);
        if (!filter(a, a->start, a->work))
            return false;
        double after = cblas_dnrm2(a->doubles, a->work, 1);
        double decay = fmax(log(before / after), 1e-9);
        if (decay > 3 * DECAY) { /* keep the start: rounding may be all that is left of it */
            a->power = 1;
            return true;
        }
        for (int i = 0; i < a->doubles; i++)
            a->start[i] = a->work[i] / after;
        double wanted = fmin(DECAY / decay * (double)a->power, FIRST_FILTER);
        bool settled = wanted < 1.5 * (double)a->power;
        a->power = next_prime((int64_t)fmin(wanted, 4.0 * (double)a->power));
        a->tolerance = decay > DECAY / 8 ? LOOSE : TIGHT;
        if (settled)
            return true;
    }
}

typedef struct {
    a_int request, info, parameters[11], pointers[14];
    double complex work[WORK];
    double real_work[VECTORS];
} conversation;

static void arpack_iterate(arnoldi *a, conversation *c) {
    a_int n = a->op->size;
    if (a->op->width == 2)
        znaupd_c(&c->request, "I", n, "LM", WANTED, a->tolerance, (void *)a->start, VECTORS,
                 (void *)a->basis, n, c->parameters, c->pointers, (void *)a->work, c->work, WORK,
                 c->real_work, &c->info);
    else
        dnaupd_c(&c->request, "I", n, "LM", WANTED, a->tolerance, a->start, VECTORS, a->basis, n,
                 c->parameters, c->pointers, a->work, (void *)c->work, WORK, &c->info);
}

/* Leaves Schur vectors at the front of the basis. */
static bool arpack_finish(arnoldi *a, conversation *c) {
    a_int n = a->op->size, select[VECTORS] = {0};
    double complex values[VECTORS] = {0}, spare[2 * VECTORS];
    double real[VECTORS] = {0}, imaginary[VECTORS] = {0};
    if (a->op->width == 2)
        zneupd_c(1, "P", select, values, (void *)a->basis, n, 0, spare, "I", n, "LM", WANTED,
                 a->tolerance, (void *)a->start, VECTORS, (void *)a->basis, n, c->parameters,
                 c->pointers, (void *)a->work, c->work, WORK, c->real_work, &c->info);
    else
        dneupd_c(1, "P", select, real, imaginary, a->basis, n, 0, 0, (void *)spare, "I", n, "LM",
                 WANTED, a->tolerance, a->start, VECTORS, a->basis, n, c->parameters, c->pointers,
                 a->work, (void *)c->work, WORK, &c->info);
    a->found = MX_MIN(c->parameters[4], MOST);
    for (int i = 0; i < a->found; i++)
        a->filtered[i] = a->op->width == 2 ? cabs(values[i]) : hypot(real[i], imaginary[i]);
    LAPACKE_dlasrt('D', a->found, a->filtered);
    return c->info == 0 && c->parameters[4] >= WANTED;
}

static bool run_arpack(arnoldi *a, int restarts, mx_pool *pool) {
    conversation *c = mx_new(pool, conversation, 1);
    c->info = 1;          /* the start is given */
    c->parameters[0] = 1; /* exact shifts */
    c->parameters[2] = restarts;
    c->parameters[6] = 1; /* the plain eigenproblem */
    for (bool started = false;; started = true) {
        arpack_iterate(a, c);
        if (c->request != 1 && c->request != -1)
            return c->info == 0 && arpack_finish(a, c);
        double *from = a->work + (size_t)(c->pointers[0] - 1) * a->op->width;
        double *to = a->work + (size_t)(c->pointers[1] - 1) * a->op->width;
        /* After a breakdown ARPACK draws a vector from a generator whose state outlives a solve. */
        if (c->request == -1 && started)
            randomize(a, from);
        if (!filter(a, from, to))
            return false;
    }
}

static double complex inner(const arnoldi *a, const double *x, const double *y) {
    double complex sum;
    if (a->op->width == 1)
        return cblas_ddot(a->op->size, x, 1, y, 1);
    cblas_zdotc_sub(a->op->size, x, 1, y, 1, &sum);
    return sum;
}

/* to += the first `found` vectors from `first`, combined with `weights`; or, if the vectors are
   real, with the real parts of the weights. */
static void combine(const arnoldi *a, int first, const double complex *weights,
                    double complex scale, double *to) {
    for (int j = 0; j < a->found; j++) {
        double complex weight = scale * weights[j];
        if (a->op->width == 2)
            cblas_zaxpy(a->op->size, &weight, vector_at(a, first + j), 1, to, 1);
        else
            cblas_daxpy(a->op->size, creal(weight), vector_at(a, first + j), 1, to, 1);
    }
}

/* Fills H = Q* P Q for the Schur vectors Q, and puts P Q - Q H behind them. */
static bool project(arnoldi *a, double complex *projected) {
    for (int j = 0; j < a->found; j++) {
        double *image = vector_at(a, MOST + j);
        if (!mx_operator_power(a->op, 1, vector_at(a, j), image, a->pulse))
            return false;
        mx_operator_deflate(a->op, image);
        for (int i = 0; i < a->found; i++)
            projected[j * a->found + i] = inner(a, vector_at(a, i), image);
        combine(a, 0, projected + j * a->found, -1, image);
    }
    return true;
}

/* The norm of (P Q - Q H) y. With real vectors, the two parts of y are taken in turn. */
static double residual_of(const arnoldi *a, const double complex *y) {
    double norm = 0;
    for (int part = a->op->width; part <= 2; part++) {
        memset(a->work, 0, (size_t)a->doubles * sizeof *a->work);
        combine(a, MOST, y, part == 1 ? I : 1, a->work);
        norm = hypot(norm, cblas_dnrm2(a->doubles, a->work, 1));
    }
    return norm;
}

static size_t verified_values(arnoldi *a, mx_eigenvalue *values) {
    double complex projected[MOST * MOST], ritz[MOST], left[MOST * MOST], right[MOST * MOST];
    double scale[MOST], conditions[MOST], unused[MOST], norm;
    lapack_int low, high, n = a->found;
    if (!project(a, projected) ||
        LAPACKE_zgeevx(LAPACK_COL_MAJOR, 'N', 'V', 'V', 'E', n, projected, n, ritz, left, n, right,
                       n, &low, &high, scale, &norm, conditions, unused))
        return 0;
    double doubtful = -INFINITY; /* how high a value that has not converged may yet rise */
    a->overlap = 1;
    for (int i = 0; i < n; i++)
        values[i] = (mx_eigenvalue){creal(ritz[i]), cimag(ritz[i]), 1, INFINITY};
    for (int i = 0; i < n; i++) {
        double residual = residual_of(a, right + i * n) + 2e-15;
        if (residual <= RESIDUAL) {
            values[i].error = residual / conditions[i];
            mx_cap_error(values, n, i, residual);
            a->overlap = fmin(a->overlap, conditions[i]);
        } else if (a->tolerance == LOOSE) {
            doubtful = fmax(doubtful, mx_eigenvalue_key(&values[i], a->ordering) + residual);
        }
    }
    mx_sort_eigenvalues(values, (size_t)n, a->ordering);
    if (a->tolerance == LOOSE && values[0].error > 2e-12)
        return 0;
    int kept = 0;
    for (; kept < n && values[kept].error < 1e-4; kept++) {
        double key = mx_eigenvalue_key(&values[kept], a->ordering), m = (double)a->power;
        double expected = a->ordering == MX_BY_MODULUS ? pow(key, m) : exp(m * (key - 1));
        if (key < doubtful || !(fabs(expected - a->filtered[kept]) <=
                                (1e-6 + m * values[kept].error) * a->filtered[kept] + 1e-14))
            break;
    }
    return mx_merge_eigenvalues(values, (size_t)kept);
}

/* Once a filter leaves nothing but rounding of the start, a longer one is of no use. */
static bool outlasts_filter(arnoldi *a) {
    return filter(a, a->start, a->work) &&
           cblas_dnrm2(a->doubles, a->work, 1) > 1e-14 * cblas_dnrm2(a->doubles, a->start, 1);
}

/* Returns the number of verified values, from a new random start. */
static size_t solve(arnoldi *a, double products, mx_eigenvalue *values, mx_pool *pool) {
    a->products = products;
    a->tolerance = TIGHT;
    if (!choose_filter(a))
        return 0;
    for (int restarts = RESTARTS;; restarts += RESTARTS / 2) {
        size_t count = run_arpack(a, restarts, pool) ? verified_values(a, values) : 0;
        a->power = next_prime(a->tolerance == LOOSE ? a->power * 3 / 2 : 3 * a->power);
        a->tolerance = TIGHT;
        if (count || a->products <= 0 || a->power >= LONGEST_FILTER || mx_stopping(a->pulse))
            return count;
        randomize(a, a->start);
        if (a->power > FIRST_FILTER && !outlasts_filter(a))
            return 0;
    }
}

/* Scattered copies lie on a circle, whose radius varies between solves by a small part of itself.
 */
static bool confirm(arnoldi *a, double products, mx_spectrum *spectrum, mx_pool *pool) {
    mx_eigenvalue again[MOST];
    size_t count = solve(a, products, again, pool);
    mx_edge first = mx_edge_of(spectrum->values, spectrum->count, a->ordering);
    mx_edge second = mx_edge_of(again, count, a->ordering);
    double shift = fabs(first.key - second.key);
    for (size_t i = 0; shift > 4 * (first.error + second.error) && i < spectrum->count; i++)
        spectrum->values[i].error = fmax(spectrum->values[i].error, 100 * shift);
    return count > 0;
}

mx_spectrum mx_leading_spectrum(mx_operator *op, mx_ordering ordering, bool twice, double products,
                                mx_pool *pool, mx_pulse *pulse) {
    mx_pool scratch = {0};
    size_t doubles = mx_operator_doubles(op);
    arnoldi a = {.op = op,
                 .ordering = ordering,
                 .doubles = (int)doubles,
                 .stream = mx_pcg_stream(0, "arnoldi", 0, 0),
                 .pulse = pulse,
                 .start = mx_new(&scratch, double, doubles),
                 .basis = mx_new(&scratch, double, (VECTORS * doubles)),
                 .work = mx_new(&scratch, double, 3 * doubles)};
    mx_spectrum spectrum = {.values = mx_new(pool, mx_eigenvalue, MOST)};
    spectrum.count = solve(&a, products, spectrum.values, &scratch);
    if (spectrum.count && (twice || a.overlap < SENSITIVE) &&
        !confirm(&a, products, &spectrum, &scratch))
        spectrum.count = 0;
    spectrum.coverage = spectrum.count ? MX_LEADING_VALUES : MX_NO_SPECTRUM;
    mx_pool_free(&scratch);
    return spectrum;
}
