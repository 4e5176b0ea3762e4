/* The SSEP, the TASEP and the lifted TASEP, one step at a time. */
#include "models/exclusion/exclusion.h"

#include <string.h>

typedef enum { HOPPED, BLOCKED, AT_WALL } outcome;

/* For an index at most one past either end. */
static int32_t wrap(int32_t index, int32_t count) {
    return index < 0 ? count - 1 : index == count ? 0 : index;
}

static bool past_wall(const mx_exclusion *chain, int32_t index, int32_t count) {
    return chain->walls && (index < 0 || index == count);
}

static outcome hop(const mx_exclusion *chain, mx_exclusion_state *state, int32_t particle,
                   int32_t direction) {
    int32_t target = state->site[particle] + direction;
    if (past_wall(chain, target, chain->sites))
        return AT_WALL;
    target = wrap(target, chain->sites);
    if (target == state->site[wrap(particle + direction, chain->particles)])
        return BLOCKED;
    state->site[particle] = target;
    return HOPPED;
}

static outcome tasep_move(const mx_exclusion *chain, mx_exclusion_state *state, int32_t particle) {
    outcome result = hop(chain, state, particle, state->direction);
    if (result == AT_WALL)
        state->direction = -state->direction;
    return result;
}

static outcome lifted_move(const mx_exclusion *chain, mx_exclusion_state *state, bool pullback) {
    outcome result = tasep_move(chain, state, state->pointer);
    if (result == BLOCKED)
        state->pointer = wrap(state->pointer + state->direction, chain->particles);
    if (!pullback)
        return result;
    /* The rearmost particle has nobody behind it. Skipping its pullback would break balance. */
    int32_t previous = state->pointer - state->direction;
    if (past_wall(chain, previous, chain->particles))
        state->direction = -state->direction;
    else
        state->pointer = wrap(previous, chain->particles);
    return result;
}

bool mx_exclusion_move(const mx_exclusion *chain, mx_exclusion_state *state,
                       mx_exclusion_choice choice) {
    if (chain->process == MX_SSEP)
        return hop(chain, state, choice.particle, choice.backwards ? -1 : 1) == HOPPED;
    outcome result = chain->process == MX_TASEP ? tasep_move(chain, state, choice.particle)
                                                : lifted_move(chain, state, choice.pullback);
    if (choice.reverse)
        state->direction = -state->direction;
    return result == HOPPED;
}

static void step(const void *instance, void *state, mx_pcg *stream, uint64_t *counters) {
    const mx_exclusion *chain = instance;
    mx_exclusion_choice choice = {0};
    if (chain->process == MX_LIFTED_TASEP) {
        choice.pullback = mx_pcg_uniform(stream) < chain->alpha;
    } else {
        uint32_t pick = mx_pcg_below(stream, 2 * chain->particles);
        choice.particle = (int32_t)(pick / 2);
        choice.backwards = pick % 2;
    }
    if (chain->reversal > 0)
        choice.reverse = mx_pcg_uniform(stream) < chain->reversal;
    counters[0] += mx_exclusion_move(chain, state, choice);
}

void mx_exclusion_pack(const mx_exclusion *chain, mx_exclusion_state *state) {
    for (int32_t i = 0; i < chain->particles; i++)
        state->site[i] = i;
    state->direction = 1;
    state->pointer = chain->process == MX_LIFTED_TASEP ? chain->particles - 1 : 0;
}

void mx_exclusion_scatter(const mx_exclusion *chain, mx_exclusion_state *state, mx_pcg *stream) {
    for (int32_t site = 0, placed = 0; placed < chain->particles; site++) {
        state->site[placed] = site;
        placed += (int32_t)mx_pcg_below(stream, chain->sites - site) < chain->particles - placed;
    }
    state->direction = mx_pcg_below(stream, chain->directions) ? -1 : 1;
    state->pointer =
        chain->process == MX_LIFTED_TASEP ? (int32_t)mx_pcg_below(stream, chain->particles) : 0;
}

static void start(const void *instance, void *state, mx_pcg *stream) {
    const mx_exclusion *chain = instance;
    if (chain->packed)
        mx_exclusion_pack(chain, state);
    else
        mx_exclusion_scatter(chain, state, stream);
}

static void measure(const void *instance, const void *saved, double *values) {
    const mx_exclusion *chain = instance;
    const mx_exclusion_state *state = saved;
    mx_phase sum = {0};
    for (int32_t i = 0; i < chain->particles; i++) {
        sum.real += chain->phases[state->site[i]].real;
        sum.imaginary += chain->phases[state->site[i]].imaginary;
    }
    double unit = 1 / (MX_PHASE_SCALE * sqrt(chain->particles));
    double real = (double)sum.real * unit, imaginary = (double)sum.imaginary * unit;
    values[0] = real * real + imaginary * imaginary;
    values[1] = real;
    /* With one particle or one hole the modulus is constant, and rounding must not hide that. */
    if (chain->particles == 1 || chain->particles >= chain->sites - 1)
        values[0] = (double)(chain->sites - chain->particles) / (chain->sites - 1);
}

static void configuration(const void *instance, const void *saved, int rung, int64_t *sites) {
    (void)rung;
    const mx_exclusion *chain = instance;
    const mx_exclusion_state *state = saved;
    memset(sites, 0, chain->sites * sizeof *sites);
    for (int32_t i = 0; i < chain->particles; i++)
        sites[state->site[i]] = 1;
}

const mx_dynamics mx_exclusion_dynamics = {
    .start = start, .step = step, .measure = measure, .configuration = configuration};
