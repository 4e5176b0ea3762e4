/* An engine runs a batch in a form of its own, which is faster to step than a list of sites but
   must be read whole to be measured. The kernel moves the chains between the two forms. */
#ifndef MX_EXCLUSION_ENGINE_H
#define MX_EXCLUSION_ENGINE_H

#include "base/isa.h"
#include "models/exclusion/exclusion.h"

/* `draws` times `stride` steps. Unless `values` is NULL, each is measured as in mx_kernel. */
typedef struct {
    int64_t stride, draws;
    double *values;
    size_t pitch;
} mx_exclusion_run;

typedef struct {
    /* Returns the work space, or NULL if the engine does not suit these chains. Below the stride
       `shortest`, measuring would cost more than the engine saves. */
    void *(*open)(const mx_exclusion *chain, mx_chains *chains, int64_t *shortest, mx_pool *pool);
    /* From the chains' states and streams, and back to them. */
    void (*load)(void *work);
    void (*store)(void *work);
    void (*run)(void *work, mx_exclusion_run run);
} mx_exclusion_engine;

/* SSEP and TASEP, as the gaps between particles. */
MX_ISA_DECLARE(const mx_exclusion_engine, mx_exclusion_gaps);
/* The lifted TASEP, as a bit for each site. */
MX_ISA_DECLARE(const mx_exclusion_engine, mx_exclusion_bits);

extern const mx_kernel mx_exclusion_kernel;

#endif
