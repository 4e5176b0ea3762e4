/* What bounds the mixing time of an exclusion process. */
#include "models/bounds.h"
#include "models/exclusion/exclusion.h"

/* The particles on the first sites, or on the last. */
static void extreme(const void *instance, int end, void *saved, mx_pcg *stream) {
    (void)stream;
    const mx_exclusion *chain = instance;
    mx_exclusion_state *state = saved;
    mx_exclusion_pack(chain, state);
    for (int32_t i = 0; i < chain->particles; i++)
        state->site[i] += end * (chain->sites - chain->particles);
}

static void equilibrium(const void *instance, void *state, mx_pcg *stream) {
    mx_exclusion_scatter(instance, state, stream);
}

/* If each particle of one chain is at or left of its namesake in another, a hop of the same
   particle to the same side keeps it so. A ring has no left, and a direction is not ordered. */
static bool monotone(const void *parameters) {
    const mx_exclusion_parameters *p = parameters;
    return p->process == MX_SSEP && p->boundary == MX_WALLS;
}

const mx_bounds mx_exclusion_bounds = {extreme, equilibrium, .monotone = monotone};
