#include "samplers/subsets.h"

#include "samplers/kernels.h"

#include <string.h>

static bool holds(const int32_t *members, int count, int32_t value) {
    bool found = false;
    for (int i = 0; i < count; i++)
        found |= members[i] == value;
    return found;
}

void mx_subset_draw(mx_pcg *stream, int32_t n, int count, int32_t *members) {
    enum { FEW = 12, SLOTS = 4 * MX_MAX_BLOCK };
    bool seen[SLOTS]; /* by remainder; it spares a large subset most searches */
    if (count > FEW)
        memset(seen, 0, (size_t)MX_MIN(n, SLOTS));
    for (int i = 0; i < count; i++) {
        int32_t top = n - count + i, drawn = (int32_t)mx_pcg_below(stream, (uint32_t)top + 1);
        bool taken = count <= FEW ? holds(members, i, drawn)
                                  : seen[drawn % SLOTS] && (n <= SLOTS || holds(members, i, drawn));
        members[i] = taken ? top : drawn;
        seen[members[i] % SLOTS] = true;
    }
}

double mx_subsets(double n, int64_t count) {
    double subsets = 1, fewer = MX_MIN((double)count, n - (double)count);
    for (int i = 0; i < fewer; i++)
        subsets = subsets * (n - i) / (i + 1);
    return subsets;
}

void mx_subset_first(int count, int32_t *members) {
    for (int i = 0; i < count; i++)
        members[i] = i;
}

bool mx_subset_next(int32_t n, int count, int32_t *members) {
    int i = count - 1;
    while (i >= 0 && members[i] == n - count + i)
        i--;
    if (i < 0)
        return false;
    for (int32_t value = members[i] + 1; i < count; i++)
        members[i] = value++;
    return true;
}

/* The candidates are numbered among the states other than the current one. */
static int32_t skipping(int32_t current, int32_t other) {
    return other + (other >= current);
}

void mx_uniform_draw(const mx_sampler *sampler, mx_pcg *stream, int32_t states, int32_t *members) {
    int count = (int)sampler->candidates;
    mx_subset_draw(stream, states - 1, count, members + 1);
    for (int i = 1; i <= count; i++)
        members[i] = skipping(members[0], members[i]);
}

int64_t mx_uniform_row(const mx_sampler *sampler, const double *log_weights, int32_t states,
                       int64_t state, int64_t *targets, double *row) {
    int count = (int)sampler->candidates;
    int32_t others[MX_MAX_BLOCK], current = (int32_t)state;
    double block[MX_MAX_BLOCK], within[MX_MAX_BLOCK], total = 0;
    memset(row, 0, (size_t)states * sizeof *row);
    block[0] = log_weights[current];
    mx_subset_first(count, others);
    do {
        for (int i = 0; i < count; i++)
            block[i + 1] = log_weights[skipping(current, others[i])];
        mx_block_row(sampler, block, count + 1, 0, within);
        row[current] += within[0];
        for (int i = 0; i < count; i++)
            row[skipping(current, others[i])] += within[i + 1];
    } while (mx_subset_next(states - 1, count, others));
    /* The total is the number of blocks; dividing by it also cancels the sums' rounding. */
    for (int32_t j = 0; j < states; j++)
        total += row[j];
    for (int32_t j = 0; j < states; j++) {
        targets[j] = j;
        row[j] /= total;
    }
    return states;
}
