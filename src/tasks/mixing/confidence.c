#include "tasks/mixing/confidence.h"

#include "base/pool.h"
#include "base/portable.h"

#include <math.h>
#include <string.h>

/* A byte of a whole number that rises with the value. */
static uint8_t digit_of(float value, int place) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint8_t)((bits >> 31 ? ~bits : bits | 1u << 31) >> 8 * place);
}

/* By radix. Comparison sorts would take longer than the trials of a small system, and would keep a
   million trials from stopping on time. */
void mx_sort_draws(mx_draw_set draws) {
    mx_pool pool = {0};
    float *from = draws.values, *to = mx_new(&pool, float, draws.count);
    size_t ends[sizeof(float)][256] = {0};
    for (size_t i = 0; i < draws.count; i++)
        for (int place = 0; place < (int)sizeof(float); place++)
            ends[place][digit_of(from[i], place)]++;
    for (int place = 0; place < (int)sizeof(float); place++) {
        for (int digit = 1; digit < 256; digit++)
            ends[place][digit] += ends[place][digit - 1];
        for (size_t i = draws.count; i-- > 0;)
            to[--ends[place][digit_of(from[i], place)]] = from[i];
        float *sorted = to;
        to = from;
        from = sorted;
    }
    mx_pool_free(&pool);
}

double mx_dkw_margin(double count, double risk) {
    return sqrt(mx_log(2 / risk) / (2 * count));
}

static size_t skip_to_above(mx_draw_set draws, size_t index, float value) {
    while (index < draws.count && !(draws.values[index] > value))
        index++;
    return index;
}

mx_discrepancy mx_compare_draws(mx_draw_set a, mx_draw_set b) {
    double excess = 0, deficit = 0;
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        float value = a.values[i] < b.values[j] ? a.values[i] : b.values[j];
        i = skip_to_above(a, i, value);
        j = skip_to_above(b, j, value);
        double difference = (double)i / (double)a.count - (double)j / (double)b.count;
        excess = difference > excess ? difference : excess;
        deficit = -difference > deficit ? -difference : deficit;
    }
    return (mx_discrepancy){excess, deficit};
}

double mx_least_variation(mx_discrepancy found, double margin) {
    return fmax(fmax(found.excess, found.deficit) - margin,
                found.excess + found.deficit - 2 * margin);
}

/* The k-th draw is below the true quantile only if k draws are, each with a chance below 1 - tail.
   So the binomial probabilities of 0, 1, 2, ... draws in the tail are summed up to the risk. */
int64_t mx_safe_rank(int64_t count, double tail, double risk) {
    double log_term = (double)count * mx_log(1 - tail), sum = 0;
    for (int64_t above = 0; above < count; above++) {
        sum += mx_exp(log_term);
        if (sum > risk)
            return count - above + 1;
        log_term += mx_log((double)(count - above) / (double)(above + 1) * tail / (1 - tail));
    }
    return 1;
}
