/* The inside of a series: a multiple-tau correlator. The coarsest level, the blocks, is kept whole.
   Each finer level keeps its lagged products, and its two ends for centring them later. */
#ifndef MX_SERIES_KERNEL_H
#define MX_SERIES_KERNEL_H

#include "base/isa.h"
#include "stats/series.h"

enum {
    /* Products are summed in groups anchored at value 0, which fixes the order of the additions
       and keeps them from waiting on each other. An unfinished group waits among the last values.
     */
    MX_GROUP = 4,
    MX_FIRST = MX_LAGS - 1,
    MX_LAST = MX_FIRST + MX_GROUP - 1,
    MX_MAX_DEPTH = 58
};

typedef struct {
    double product[MX_LAGS]; /* the longest lag first */
    double first[MX_FIRST], last[MX_LAST];
    double last_squares; /* the sum of the squared draws within the last value, if it is unpaired */
} mx_level;

struct mx_series {
    mx_pool *pool;
    int64_t count;
    double shift;   /* the first draw, taken from all, so that a large mean costs no digits */
    unsigned depth; /* a block has 2^depth draws */
    double sums[MX_MAX_BLOCKS + 1], squares[MX_MAX_BLOCKS + 1];
    mx_level *levels[MX_MAX_DEPTH];
};

typedef struct {
    void (*add)(mx_series *series, const double *draws, size_t count);
    /* product[MX_FIRST - lag] += y[i] y[i - lag], for each i in `groups` groups from y[0] on. */
    void (*multiply)(const double *y, size_t groups, double *product);
} mx_series_kernel;

MX_ISA_DECLARE(const mx_series_kernel, mx_series_kernel);

#endif
