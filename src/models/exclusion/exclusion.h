/* Exclusion processes: particles on a line or ring of sites, at most one to a site. */
#ifndef MX_EXCLUSION_H
#define MX_EXCLUSION_H

#include "models/model.h"

typedef enum { MX_SSEP, MX_TASEP, MX_LIFTED_TASEP } mx_exclusion_process;
enum { MX_RING, MX_WALLS };
enum { MX_EQUILIBRIUM, MX_PACKED };

typedef struct {
    int64_t sites, particles, boundary, start;
    double density, reversal, alpha;
    mx_exclusion_process process; /* set by `resolve` */
} mx_exclusion_parameters;

/* Particles keep their labels and their order. On a ring any of them may be the leftmost. */
typedef struct {
    int32_t direction; /* +1 or -1; always +1 in a chain with one direction */
    int32_t pointer;   /* the label of the active particle; always 0 unless the chain is lifted */
    int32_t site[];    /* of each particle, from 0 */
} mx_exclusion_state;

/* exp(2 pi i x/sites) in units of 1/MX_PHASE_SCALE. Integers give the same sum in any order. */
typedef struct {
    int64_t real, imaginary;
} mx_phase;
#define MX_PHASE_SCALE 0x1p39

/* The instance. */
typedef struct {
    mx_exclusion_process process;
    int32_t sites, particles;
    int directions;
    bool walls, packed;
    double alpha, reversal;
    const mx_phase *phases;                         /* of each site */
    const struct mx_exclusion_numbering *numbering; /* NULL if there are too many states to list */
} mx_exclusion;

/* All that is random in one step. */
typedef struct {
    int32_t particle; /* SSEP and TASEP */
    bool backwards;   /* SSEP */
    bool pullback;    /* lifted TASEP */
    bool reverse;     /* both TASEPs */
} mx_exclusion_choice;

static inline size_t mx_exclusion_state_size(int64_t particles) {
    return sizeof(mx_exclusion_state) + (size_t)particles * sizeof(int32_t);
}

static inline int mx_exclusion_directions(const mx_exclusion_parameters *p) {
    return p->process != MX_SSEP && (p->boundary == MX_WALLS || p->reversal > 0) ? 2 : 1;
}

/* Why the chain is reducible or periodic, with the remedy and the key to change; or NULL. */
const char *mx_exclusion_obstacle(const mx_exclusion_parameters *parameters, const char **key);

/* Makes one step, and tells whether a particle moved. */
bool mx_exclusion_move(const mx_exclusion *chain, mx_exclusion_state *state,
                       mx_exclusion_choice choice);
/* Puts the particles on the first sites, heading right, with the pointer on the front one. */
void mx_exclusion_pack(const mx_exclusion *chain, mx_exclusion_state *state);
/* Draws a state from the stationary law. */
void mx_exclusion_scatter(const mx_exclusion *chain, mx_exclusion_state *state, mx_pcg *stream);

extern const mx_dynamics mx_exclusion_dynamics;
extern const mx_transitions mx_exclusion_transitions;
extern const mx_symmetry mx_exclusion_symmetry;

#endif
