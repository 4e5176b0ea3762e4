/* Distances from equilibrium against time. One start from each orbit is enough. */
#ifndef MX_EXACT_DISTANCES_H
#define MX_EXACT_DISTANCES_H

#include "tasks/exact/items.h"

/* Times are in ticks, and NaN where they are unknown. */
typedef struct {
    mx_flag flag;               /* of t_mix */
    double t_mix, t_separation; /* from the worst start */
    double t_mix_lower;         /* from the worst of a few, if the others were too many */
    double t_mix_start;         /* from the model's start */
    bool has_worst, has_start;
    size_t count;
    const mx_milestone *curve; /* figures as in mx_distance_flow */
} mx_distances;

mx_distances mx_distances_read(const mx_reader *reader, const mx_outline *outline, mx_pool *pool);

#endif
