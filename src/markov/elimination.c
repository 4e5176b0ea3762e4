/* Removing state k leaves the chain that is seen on the states below k. Its exit rate is summed
   from the moves that leave, not taken as 1 - P_kk. */
#include "markov/linear.h"

#include <cblas.h>

static void swap_with_anchor(const mx_elimination *done, double *vector) {
    double first = vector[0];
    vector[0] = vector[done->anchor];
    vector[done->anchor] = first;
}

bool mx_eliminate(const mx_markov *chain, int32_t anchor, mx_elimination *done, mx_pool *pool,
                  mx_pulse *pulse) {
    size_t n = (size_t)chain->size;
    double *matrix = mx_markov_to_dense(chain, pool, pulse);
    if (!matrix)
        return false;
    *done = (mx_elimination){chain->size, anchor, matrix, mx_new(pool, double, n)};
    for (size_t i = 0; i < n; i++)
        swap_with_anchor(done, matrix + i * n);
    if (anchor)
        cblas_dswap((int)n, matrix, 1, matrix + anchor * n, 1);
    for (size_t k = n - 1; k > 0; k--) {
        double *row = matrix + k * n;
        done->exits[k] = cblas_dasum((int)k, row, 1);
        for (size_t j = 0; j < k; j++)
            row[j] /= done->exits[k];
        for (size_t i = 0; i < k; i++)
            if (matrix[i * n + k] > 0)
                cblas_daxpy((int)k, matrix[i * n + k], row, 1, matrix + i * n, 1);
        if (mx_stopping(pulse))
            return false;
    }
    return true;
}

void mx_eliminated_law(const mx_elimination *done, double *masses) {
    masses[0] = 1;
    for (int32_t k = 1; k < done->size; k++) {
        masses[k] = cblas_ddot(k, masses, 1, done->matrix + k, done->size) / done->exits[k];
        if (masses[k] > 1)
            cblas_dscal(k + 1, 1 / masses[k], masses, 1);
    }
    swap_with_anchor(done, masses);
}

void mx_eliminated_solve(const mx_elimination *done, double *b) {
    swap_with_anchor(done, b);
    for (int32_t k = done->size - 1; k > 0; k--) {
        b[k] /= done->exits[k];
        cblas_daxpy(k, b[k], done->matrix + k, done->size, b, 1);
    }
    b[0] = 0;
    for (int32_t k = 1; k < done->size; k++)
        b[k] += cblas_ddot(k, done->matrix + (size_t)k * done->size, 1, b, 1);
    swap_with_anchor(done, b);
}
