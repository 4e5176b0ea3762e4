#include "markov/product.h"

#include "base/lanes.h"

#include <math.h>

enum { DOUBLES = MX_LANES / 2, VECTORS = MX_BLOCK / DOUBLES };

typedef double pair __attribute__((vector_size(16), may_alias));

MX_INLINE void real_row(const mx_term *terms, int length, const double *coefficients,
                        const double *x, double *y) {
    double sum = 0;
#pragma GCC unroll 4
    for (int t = 0; t < length; t++)
        sum += coefficients[terms[t].coefficient] * x[terms[t].column];
    *y = sum;
}

/* The products with the real and the imaginary parts are summed apart, and joined once. */
MX_INLINE void complex_row(const mx_term *terms, int length, const double *coefficients,
                           const double *x, double *y) {
    pair by_real = {-0.0, -0.0}, by_imaginary = by_real;
#pragma GCC unroll 4
    for (int t = 0; t < length; t++) {
        const pair *coefficient = (const pair *)coefficients + 2 * (size_t)terms[t].coefficient;
        pair element = ((const pair *)x)[terms[t].column];
        by_real += coefficient[0] * element;
        by_imaginary += coefficient[1] * element;
    }
    *(pair *)y = by_real + (pair){by_imaginary[1], by_imaginary[0]};
}

MX_INLINE void block_row(const mx_term *terms, int length, const double *coefficients,
                         const double *x, double *y) {
    mx_f64s sums[VECTORS] = {0};
#pragma GCC unroll 4
    for (int t = 0; t < length; t++) {
        const mx_f64s *element = (const mx_f64s *)x + VECTORS * (size_t)terms[t].column;
        MX_UNROLL
        for (int v = 0; v < VECTORS; v++)
            sums[v] += coefficients[terms[t].coefficient] * element[v];
    }
    MX_UNROLL
    for (int v = 0; v < VECTORS; v++)
        ((mx_f64s *)y)[v] = sums[v];
}

MX_INLINE void multiply_run(const mx_packed *matrix, const mx_run *run, int length, int width,
                            const double *x, double *y) {
    const mx_term *terms = matrix->terms + run->first_term;
    const uint8_t *place = matrix->places + run->first_place, *end = place + run->rows;
    const double *coefficients = matrix->coefficients;
    y += (size_t)run->window * width;
    for (; place < end; place++, terms += length) {
        if (width == 1)
            real_row(terms, length, coefficients, x, y + *place);
        else if (width == 2)
            complex_row(terms, length, coefficients, x, y + 2 * *place);
        else
            block_row(terms, length, coefficients, x, y + MX_BLOCK * *place);
    }
}

MX_INLINE void multiply_runs(const mx_packed *matrix, size_t first, size_t end, int width,
                             const double *x, double *y) {
    for (const mx_run *run = matrix->runs + first; run < matrix->runs + end; run++) {
        if (run->length == 2) /* lifted chains, walks and single flips in a fixed order */
            multiply_run(matrix, run, 2, width, x, y);
        else
            multiply_run(matrix, run, run->length, width, x, y);
    }
}

static void multiply(const mx_packed *matrix, size_t first, size_t end, int width, const double *x,
                     double *y) {
    if (width == 1)
        multiply_runs(matrix, first, end, 1, x, y);
    else if (width == 2)
        multiply_runs(matrix, first, end, 2, x, y);
    else
        multiply_runs(matrix, first, end, MX_BLOCK, x, y);
}

static void distances(const double *laws, size_t pitch, size_t states, const double *p,
                      const double *inverse_p, double found[MX_DISTANCES][MX_BLOCK]) {
    mx_f64s sum[VECTORS] = {0}, most[VECTORS] = {0}, squares[VECTORS] = {0};
    for (size_t state = 0; state < states; state++) {
        MX_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            mx_f64s lack = p[state] - ((const mx_f64s *)(laws + state * pitch))[v];
            mx_f64s share = lack * inverse_p[state];
            sum[v] += (mx_f64s)((mx_i64s)lack & INT64_MAX);
            most[v] = mx_select(most[v] < share, share, most[v]);
            squares[v] += lack * share;
        }
    }
    for (int lane = 0; lane < MX_BLOCK; lane++) {
        found[MX_TOTAL_VARIATION][lane] = sum[lane / DOUBLES][lane % DOUBLES] / 2;
        found[MX_SEPARATION][lane] = most[lane / DOUBLES][lane % DOUBLES];
        found[MX_L2][lane] = sqrt(squares[lane / DOUBLES][lane % DOUBLES]);
    }
}

const mx_products MX_ISA_NAME(mx_product) = {multiply, distances};
