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
    size_t pitch, apart; /* from one chain's row to the next, and one observable's to the next */
} mx_exclusion_run;

/* A local copy of the chain. Given its process and directions as constants, the compiler keeps only
   their code in the loops that read it. */
static inline mx_exclusion mx_exclusion_known(const mx_exclusion *chain,
                                              mx_exclusion_process process, int directions) {
    mx_exclusion known = *chain;
    known.process = process;
    known.directions = directions;
    if (directions == 1) {
        known.reversal_digits = 0;
        known.walls &= process == MX_SSEP;
    }
    return known;
}

enum { MX_TILE = 16 };

/* Call after each draw of the `count` chains from `first` on, with their sums of phases in
   sums[draw % MX_TILE][chain - first]. Values are written by tiles, in whole cache lines. */
static inline void mx_exclusion_record(const mx_exclusion *chain, const mx_exclusion_run *run,
                                       int first, int count, int64_t draw, const mx_phase *sums) {
    int64_t filled = draw % MX_TILE + 1;
    if (filled < MX_TILE && draw + 1 < run->draws)
        return;
    for (int c = 0; c < count; c++) {
        double *row = run->values + (first + c) * run->pitch + (draw + 1 - filled);
        for (int64_t k = 0; k < filled; k++)
            mx_exclusion_observe(chain, sums[k * count + c], row + k, run->apart);
    }
}

typedef struct {
    /* Returns the work space, or NULL if the engine does not suit these chains, all of which have
 the same number of coins left. Below the stride
       `shortest`, measuring would cost more than the engine saves. */
    void *(*open)(const mx_exclusion *chain, mx_chains *chains, int64_t *shortest, mx_pool *pool);
    /* From the chains' states and streams, and back to them. */
    void (*load)(void *work);
    void (*store)(void *work);
    void (*run)(void *work, mx_exclusion_run run);
} mx_exclusion_engine;

/* SSEP and TASEP, as the gaps between particles. */
MX_ISA_DECLARE(const mx_exclusion_engine, mx_exclusion_gaps);
/* The TASEP with one direction, as each particle's count of the holes behind it. */
MX_ISA_DECLARE(const mx_exclusion_engine, mx_exclusion_levels);
/* SSEP and TASEP, for many chains on a short lattice. */
MX_ISA_DECLARE(const mx_exclusion_engine, mx_exclusion_bytes);
/* The lifted TASEP, as a bit for each site. */
MX_ISA_DECLARE(const mx_exclusion_engine, mx_exclusion_bits);

extern const mx_kernel mx_exclusion_kernel;

#endif
