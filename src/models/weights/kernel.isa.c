/* The rule of rule.c, with a chain in each lane. */
#include "models/weights/weights.h"
#include "samplers/lanes.h"

/* MX_LANES chains, or the last few. */
typedef struct {
    mx_pcg_lanes streams;
    mx_i32s states;
    uint64_t moves[MX_LANES];
    int first, count;
} group;

typedef struct {
    mx_engine engine;
    const mx_weights *weights;
    group *groups, *end;
    mx_i32s *members;
    mx_reals *block;
} lanes;

static void step(lanes *all, group *g) {
    const mx_weights *weights = all->weights;
    const double *table = weights->p ? weights->p : weights->log_p;
    int size = (int)weights->sampler->candidates + 1;
    all->members[0] = g->states;
    mx_uniform_lanes(&g->streams, weights->states, size, all->members);
    for (int m = 0; m < size; m++)
        for (int half = 0; half * MX_HALF < g->count; half++) {
            const int32_t *states = (const int32_t *)&all->members[m] + half * MX_HALF;
            mx_f64s gathered;
            MX_UNROLL for (int l = 0; l < MX_HALF; l++) gathered[l] = table[states[l]];
            all->block[m].halves[half] = gathered;
        }
    mx_i32s member = (weights->p ? MX_ISA_NAME(mx_pick_weighed_lanes) : MX_ISA_NAME(mx_pick_lanes))(
        weights->sampler, all->block, &g->streams, g->count);
    for (int m = 1; m < size; m++)
        g->states = mx_select(member == m, all->members[m], g->states);
    for (int l = 0; l < MX_LANES; l++)
        g->moves[l] += member[l] != 0;
}

/* The groups take turns, so that the processor overlaps their steps. */
static void run_lanes(mx_engine *engine, mx_course course) {
    lanes *all = (lanes *)engine;
    for (int64_t draw = 0; draw < course.draws; draw++) {
        for (int64_t t = 0; t < course.stride; t++)
            for (group *g = all->groups; g < all->end; g++)
                step(all, g);
        for (const group *g = all->groups; course.values && g < all->end; g++)
            for (int l = 0; l < g->count; l++)
                mx_weights_observe(all->weights, g->states[l],
                                   course.values + (g->first + l) * course.pitch + draw,
                                   course.track);
    }
}

static void sync_lanes(mx_engine *engine) {
    const lanes *all = (lanes *)engine;
    const mx_chains *chains = engine->chains;
    for (group *g = all->groups; g < all->end; g++)
        for (int l = 0; l < g->count; l++) {
            int chain = g->first + l;
            *(int32_t *)mx_chain_state(chains, chain) = g->states[l];
            chains->streams[chain].state = mx_pcg_lane_state(&g->streams, l);
            chains->counters[chain * MX_WEIGHTS_COUNTERS + MX_WEIGHTS_MOVES] += g->moves[l];
            g->moves[l] = 0;
        }
}

static lanes *open_lanes(const mx_weights *weights, mx_chains *chains, mx_pool *pool) {
    size_t size = (size_t)weights->sampler->candidates + 1;
    lanes *all = mx_new(pool, lanes, 1);
    group *groups = mx_new(pool, group, chains->count / MX_LANES + 1);
    *all = (lanes){
        {run_lanes, sync_lanes, chains}, weights, groups, groups, mx_new(pool, mx_i32s, size),
        mx_new(pool, mx_reals, size)};
    for (int first = 0; first < chains->count; first += MX_LANES) {
        group *g = all->end++;
        g->first = first;
        g->count = MX_MIN(MX_LANES, chains->count - first);
        g->streams = mx_pcg_across(chains->streams + first, g->count);
        for (int l = 0; l < g->count; l++)
            g->states[l] = *(int32_t *)mx_chain_state(chains, first + l);
    }
    return all;
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    const mx_weights *weights = instance;
    if (weights->sampler->kernel == MX_HOPS_LP)
        return NULL;
    if (mx_weighs_pairs(weights->sampler))
        return mx_in_turn(MX_ISA_NAME(mx_weights_pairs), weights, chains, MX_WEIGHTS_COUNTERS,
                          pool);
    if (chains->count == 1)
        return mx_in_turn(MX_ISA_NAME(mx_weights_blocks), weights, chains, MX_WEIGHTS_COUNTERS,
                          pool);
    return open_lanes(weights, chains, pool);
}

const mx_kernel MX_ISA_NAME(mx_weights_kernel) = MX_ENGINE_KERNEL(open_chains);
