/* Lanes hold lags, or independent values, so their width changes no bit. */
#include "base/lanes.h"
#include "stats/series_kernel.h"

#include <string.h>

enum { WIDTH = MX_LANES / 2, VECTORS = MX_LAGS / WIDTH, CHUNK = 512, MARGIN = 24 };

#if MX_LANES == 16
#define EVERY_OTHER(i) i, i + 2, i + 4, i + 6, i + 8, i + 10, i + 12, i + 14
#elif MX_LANES == 8
#define EVERY_OTHER(i) i, i + 2, i + 4, i + 6
#else
#define EVERY_OTHER(i) i, i + 2
#endif

MX_INLINE mx_f64s load(const double *from) {
    mx_f64s vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

MX_INLINE void store(double *to, mx_f64s vector) {
    memcpy(to, &vector, sizeof vector);
}

static void multiply(const double *y, size_t groups, double *product) {
    mx_f64s total[VECTORS];
    MX_UNROLL
    for (int v = 0; v < VECTORS; v++)
        total[v] = load(product + v * WIDTH);
    for (; groups; groups--, y += MX_GROUP) {
        MX_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            const double *past = y - MX_FIRST + v * WIDTH;
            total[v] += (y[0] * load(past) + y[1] * load(past + 1)) +
                        (y[2] * load(past + 2) + y[3] * load(past + 3));
        }
    }
    MX_UNROLL
    for (int v = 0; v < VECTORS; v++)
        store(product + v * WIDTH, total[v]);
}

/* `to` may be `from`, or one past it. */
MX_INLINE void add_pairs(const double *from, size_t pairs, double *to) {
    size_t i = 0;
    for (; i + WIDTH <= pairs; i += WIDTH) {
        mx_f64s low = load(from + 2 * i), high = load(from + 2 * i + WIDTH);
        store(to + i, __builtin_shufflevector(low, high, EVERY_OTHER(0)) +
                          __builtin_shufflevector(low, high, EVERY_OTHER(1)));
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

static void add(mx_series *series, const double *draws, size_t count) {
    _Alignas(64) double room[2][MARGIN + CHUNK];
    double *sums = room[0] + MARGIN, *squares = room[1] + MARGIN;
    while (count) {
        uint64_t until_full = ((uint64_t)(MX_MAX_BLOCKS + 1) << series->depth) - series->count;
        size_t taken = MX_MIN(MX_MIN(count, CHUNK), until_full), fresh = taken;
        shift_and_square(draws, taken, series->shift, sums, squares);
        for (int k = 0; k < series->depth && fresh; k++)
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
