/* Lanes hold lags, or independent values, so their width changes no bit. */
#include "base/lanes.h"
#include "stats/series_kernel.h"

#include <string.h>

enum { WIDTH = MX_LANES / 2, CHUNK = 2048, MARGIN = 24 };

#if MX_LANES == 16
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15
#elif MX_LANES == 8
#define EVENS 0, 2, 4, 6
#define ODDS 1, 3, 5, 7
#else
#define EVENS 0, 2
#define ODDS 1, 3
#endif

MX_INLINE mx_f64s load(const double *from) {
    mx_f64s vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

MX_INLINE void store(double *to, mx_f64s vector) {
    memcpy(to, &vector, sizeof vector);
}

MX_INLINE mx_f64s group_sum(const double *y, const mx_f64s *past) {
    return (y[0] * past[0] + y[1] * past[1]) + (y[2] * past[2] + y[3] * past[3]);
}

MX_INLINE void load_group(const double *from, mx_f64s *past) {
    MX_UNROLL
    for (int i = 0; i < MX_GROUP; i++)
        past[i] = load(from + i);
}

/* What a vector of short lags meets in one group, a vector of lags 8 longer meets two groups later.
   Loads at these offsets straddle cache lines, so each is kept in a register and used twice. */
static void multiply(const double *y, size_t groups, double *product) {
    enum { APART = MX_LAGS / 2 };
    for (int lane = 0; lane < APART; lane += WIDTH) {
        const double *now = y, *from = y - MX_FIRST + lane;
        mx_f64s far = load(product + lane), near = load(product + lane + APART);
        mx_f64s even[MX_GROUP], odd[MX_GROUP];
        load_group(from, even);
        load_group(from + MX_GROUP, odd);
        for (size_t left = groups; left; left -= 2, now += APART, from += APART) {
            far += group_sum(now, even);
            load_group(from + APART, even);
            near += group_sum(now, even);
            if (left == 1)
                break;
            far += group_sum(now + MX_GROUP, odd);
            load_group(from + APART + MX_GROUP, odd);
            near += group_sum(now + MX_GROUP, odd);
        }
        store(product + lane, far);
        store(product + lane + APART, near);
    }
}

/* `to` may be `from`, or one past it. */
MX_INLINE void add_pairs(const double *from, size_t pairs, double *to) {
    size_t i = 0;
    for (; i + WIDTH <= pairs; i += WIDTH) {
        mx_f64s low = load(from + 2 * i), high = load(from + 2 * i + WIDTH);
        store(to + i,
              __builtin_shufflevector(low, high, EVENS) + __builtin_shufflevector(low, high, ODDS));
    }
    for (; i < pairs; i++)
        to[i] = from[2 * i] + from[2 * i + 1];
}

/* Passes `count` values through a level that has had `seen`, and replaces them by those that they
   complete on the next level, whose number it returns. Both arrays have a margin in front. */
static size_t pass(mx_level *level, int64_t seen, double *sums, double *squares, size_t count) {
    size_t waiting = (size_t)seen % MX_GROUP, unpaired = (size_t)seen % 2;
    memcpy(sums - MX_LAST, level->last, sizeof level->last);
    squares[-1] = level->last_squares;
    if (waiting + count >= MX_GROUP)
        multiply(sums - waiting, (waiting + count) / MX_GROUP, level->product);
    memcpy(level->last, sums + count - MX_LAST, sizeof level->last);
    level->last_squares = (unpaired + count) % 2 ? squares[count - 1] : 0;
    size_t pairs = (unpaired + count) / 2;
    add_pairs(sums - unpaired, pairs, sums);
    add_pairs(squares - unpaired, pairs, squares);
    return pairs;
}

/* The full set of blocks becomes a level, and their pairs the new blocks. */
static void deepen(mx_series *series, double *sums, double *squares) {
    mx_level *level = series->levels[series->depth++] = mx_new(series->pool, mx_level, 1);
    memcpy(level->first, series->sums, sizeof level->first);
    memcpy(sums, series->sums, sizeof series->sums);
    memcpy(squares, series->squares, sizeof series->squares);
    size_t blocks = pass(level, 0, sums, squares, MX_MAX_BLOCKS + 1);
    memcpy(series->sums, sums, blocks * sizeof *sums);
    memcpy(series->squares, squares, blocks * sizeof *squares);
}

MX_INLINE void shift_and_square(const double *draws, size_t count, double shift, double *sums,
                                double *squares) {
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        mx_f64s y = load(draws + i) - shift;
        store(sums + i, y);
        store(squares + i, y * y);
    }
    for (; i < count; i++) {
        sums[i] = draws[i] - shift;
        squares[i] = sums[i] * sums[i];
    }
}

/* Between two calls, the draws of the other series push this one out of the cache. */
MX_INLINE void fetch_levels(const mx_series *series, size_t count) {
    for (unsigned k = 0; k < series->depth && count >> k; k++)
        for (size_t byte = 0; byte < sizeof(mx_level); byte += 64)
            __builtin_prefetch((const char *)series->levels[k] + byte);
}

static void add(mx_series *series, const double *draws, size_t count) {
    _Alignas(64) double room[2][MARGIN + CHUNK];
    double *sums = room[0] + MARGIN, *squares = room[1] + MARGIN;
    fetch_levels(series, count);
    while (count) {
        uint64_t until_full = ((uint64_t)(MX_MAX_BLOCKS + 1) << series->depth) - series->count;
        size_t taken = MX_MIN(MX_MIN(count, CHUNK), until_full), fresh = taken;
        shift_and_square(draws, taken, series->shift, sums, squares);
        for (unsigned k = 0; k < series->depth && fresh; k++)
            fresh = pass(series->levels[k], series->count >> k, sums, squares, fresh);
        if (fresh) {
            int64_t blocks = series->count >> series->depth;
            memcpy(series->sums + blocks, sums, fresh * sizeof *sums);
            memcpy(series->squares + blocks, squares, fresh * sizeof *squares);
        }
        if (taken == until_full)
            deepen(series, sums, squares);
        series->count += (int64_t)taken;
        draws += taken;
        count -= taken;
    }
}

const mx_series_kernel MX_ISA_NAME(mx_series_kernel) = {.add = add, .multiply = multiply};
