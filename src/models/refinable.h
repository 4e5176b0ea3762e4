/* The ability to refine a Markov partition. */
#ifndef MX_REFINABLE_H
#define MX_REFINABLE_H

#include "models/model.h"
#include "partitions/geometry.h"

/* Orbits are labelled by at most this many cells. A model with more has a larger traits.cells,
   which may be an estimate, and must not be prepared. */
enum { MX_MOST_LABELS = 1 << 16 };

/* What is known exactly of the cells that an MX_LABEL observable numbers. */
typedef struct {
    const char *name;       /* for the `partition` column */
    const char *time_units; /* of traits.t_inf and of any time scale that the user gives */
    const double *measure;  /* [traits.cells], summing to 1 */
    /* The coarsest Markov partition, whose relaxation time is that of all its refinements. */
    int64_t coarse_cells;
    const int32_t *coarse; /* [traits.cells]: the coarse cell that holds each cell */
} mx_known_cells;

/* The parameters of such a model begin with an mx_refinement (partitions/refinement.h). */
typedef struct mx_refinable {
    const mx_geometry *(*geometry)(const void *parameters, mx_pool *pool);
    /* For a model with dynamics. The arrays belong to the instance. */
    mx_known_cells (*cells)(const void *instance);
} mx_refinable;

#endif
