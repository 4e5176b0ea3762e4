/* Thermodynamics by a model's enumeration. */
#ifndef MX_EXACT_CENSUS_H
#define MX_EXACT_CENSUS_H

#include "tasks/exact/items.h"

typedef struct {
    const mx_thermodynamics *rungs; /* NULL if there is no census, or it is not finished */
    const int64_t *ground;          /* traits.sites numbers */
} mx_census;

mx_census mx_census_read(const mx_reader *reader, mx_pool *pool);

#endif
