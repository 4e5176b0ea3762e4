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
    const mx_weights *weights;
    mx_chains *chains;
    group *groups, *end;
    mx_i32s *members;
    mx_reals *log_weights;
} work;

static int32_t *state_of(const work *w, int chain) {
    return (int32_t *)(w->chains->states + (size_t)chain * w->chains->pitch);
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    const mx_weights *weights = instance;
    if (weights->sampler->kernel == MX_HOPS_LP)
        return NULL;
    size_t size = (size_t)weights->sampler->candidates + 1;
    work *w = mx_new(pool, work, 1);
    group *groups = mx_new(pool, group, chains->count / MX_LANES + 1);
    *w = (work){
        weights, chains, groups, groups, mx_new(pool, mx_i32s, size), mx_new(pool, mx_reals, size)};
    for (int first = 0; first < chains->count; first += MX_LANES) {
        group *g = w->end++;
        g->first = first;
        g->count = MX_MIN(MX_LANES, chains->count - first);
        g->streams = mx_pcg_across(chains->streams + first, g->count);
        for (int l = 0; l < g->count; l++)
            g->states[l] = *state_of(w, first + l);
    }
    return w;
}

static void step(work *w, group *g) {
    const mx_weights *weights = w->weights;
    int size = (int)weights->sampler->candidates + 1;
    w->members[0] = g->states;
    mx_uniform_lanes(&g->streams, weights->states, size, w->members);
    for (int m = 0; m < size; m++)
        for (int l = 0; l < g->count; l++)
            w->log_weights[m].lanes[l] = weights->log_p[w->members[m][l]];
    mx_i32s member =
        MX_ISA_NAME(mx_pick_lanes)(weights->sampler, w->log_weights, &g->streams, g->count);
    for (int m = 1; m < size; m++)
        g->states = mx_select(member == m, w->members[m], g->states);
    for (int l = 0; l < MX_LANES; l++)
        g->moves[l] += member[l] != 0;
}

/* The groups take turns, so that the processor overlaps their steps. */
static void advance(void *work_, int64_t steps) {
    work *w = work_;
    for (int64_t t = 0; t < steps; t++)
        for (group *g = w->groups; g < w->end; g++)
            step(w, g);
}

static void draw(void *work_, int64_t stride, int64_t draws, double *values, size_t pitch) {
    work *w = work_;
    for (int64_t d = 0; d < draws; d++) {
        advance(w, stride);
        for (const group *g = w->groups; g < w->end; g++)
            for (int l = 0; l < g->count; l++)
                mx_weights_observe(w->weights, g->states[l], values + (g->first + l) * pitch + d,
                                   w->chains->count * pitch);
    }
}

static void sync_chains(void *work_) {
    work *w = work_;
    for (group *g = w->groups; g < w->end; g++)
        for (int l = 0; l < g->count; l++) {
            int chain = g->first + l;
            *state_of(w, chain) = g->states[l];
            w->chains->streams[chain].state = mx_pcg_lane_state(&g->streams, l);
            w->chains->counters[chain * MX_WEIGHTS_COUNTERS + MX_WEIGHTS_MOVES] += g->moves[l];
            g->moves[l] = 0;
        }
}

const mx_kernel MX_ISA_NAME(mx_weights_kernel) = {open_chains, advance, draw, sync_chains};
