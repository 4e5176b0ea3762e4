/* The oscillator's rule with a chain in each lane. */
#include "base/lanes_math.h"
#include "models/batch.h"

enum { WIDTH = MX_LANES / 2 };

/* Over fewer steps, lanes that fall out of step lose more by waiting at the end than they gain. */
enum { LONG_RUN = 16 };

typedef mx_f64s real;
typedef mx_i64s truth;
typedef struct {
    mx_u64s state, increment;
} randomness;

/* mx_pcg_uniform in 64-bit lanes, so that a lane can stand still. */
MX_INLINE real uniform(randomness *stream, truth active) {
    mx_u64s old = stream->state, folded = (old ^ old >> 18) >> 27 & UINT32_MAX;
    stream->state = mx_select(active, old * MX_PCG_MULTIPLIER + stream->increment, old);
    mx_u64s draw = (folded | folded << 32) >> (old >> 59) & UINT32_MAX;
    return (real)(draw | 0x4130000000000000) - (0x1p20 - 0x1p-33); /* 2^20 + draw / 2^32 */
}

MX_INLINE bool any(truth condition) {
    return mx_less_bits((mx_i32s)condition, (mx_i32s){0});
}

MX_INLINE real root(real x) {
    for (int l = 0; l < WIDTH; l++)
        x[l] = sqrt(x[l]);
    return x;
}

/* For 0 <= x < 2^52. */
MX_INLINE real whole_part(real x) {
    real nearest = (x + 0x1p52) - 0x1p52;
    return mx_select(nearest > x, nearest - 1, nearest);
}

#define choose(condition, yes, no) mx_select((truth)(condition), yes, no)
#define logarithm mx_log_lanes
#define exponential mx_exp_lanes

#include "models/oscillator/rule.h"

typedef struct {
    particle p;
    randomness stream;
    mx_i64s moves;
    real time;     /* while zig-zags are out of step: what is left of this step, */
    mx_i64s steps; /* and the steps that are not finished */
} group;

typedef struct {
    mx_oscillator model;
    mx_chains *chains;
    group *groups;
    int count; /* of groups */
} lanes;

static void *open_lanes(const void *instance, mx_chains *chains, mx_pool *pool) {
    if (chains->count == 1 && ((const mx_oscillator *)instance)->algorithm >= MX_ZIG_ZAG)
        return NULL;
    lanes *all = mx_new(pool, lanes, 1);
    int count = (chains->count + WIDTH - 1) / WIDTH;
    *all = (lanes){*(const mx_oscillator *)instance, chains, mx_new(pool, group, count), count};
    for (int lane = 0; lane < count * WIDTH; lane++) { /* spare lanes repeat the last chain */
        int chain = MX_MIN(lane, chains->count - 1), l = lane % WIDTH;
        group *g = &all->groups[lane / WIDTH];
        for (int word = 0; word < MX_OSCILLATOR_WORDS; word++)
            ((real *)&g->p)[word][l] = ((const double *)mx_chain_state(chains, chain))[word];
        g->stream.state[l] = chains->streams[chain].state;
        g->stream.increment[l] = chains->streams[chain].increment;
    }
    return all;
}

static void sync_lanes(void *work) {
    lanes *all = work;
    for (int chain = 0; chain < all->chains->count; chain++) {
        group *g = &all->groups[chain / WIDTH];
        int l = chain % WIDTH;
        for (int word = 0; word < MX_OSCILLATOR_WORDS; word++)
            ((double *)mx_chain_state(all->chains, chain))[word] = ((real *)&g->p)[word][l];
        all->chains->streams[chain].state = g->stream.state[l];
        all->chains->counters[chain] += (uint64_t)g->moves[l];
        g->moves[l] = 0;
    }
}

/* Finishes a step in the lanes where no event comes first. */
MX_INLINE void coast(group *g, double step_size) {
    truth ends = (g->steps > 0) & not(way_to_event(&g->p) < g->time);
    g->p.x = choose(ends, position_after(&g->p, g->time), g->p.x);
    g->time = choose(ends, NUMBER(step_size), g->time);
    g->steps += ends;
}

/* An event costs every lane the same, and most steps have none. So each lane runs ahead to its next
   event, however many steps away, and then nearly all of them have one. */
MX_INLINE void zig_zag_out_of_step(lanes *all, int algorithm, int64_t steps) {
    const mx_oscillator model = all->model;
    int coasts = (int)MX_MIN(1 + 2.25 / model.events, LONG_RUN); /* enough for most lanes */
    group *first = all->groups, *end = first + all->count;
    for (group *g = first; g < end; g++) {
        g->time = NUMBER(model.step_size);
        g->steps = (mx_i64s){0} + steps;
        g->moves += steps;
    }
    for (truth busy = ALWAYS; any(busy);) {
        for (group *g = first; g < end; g++)
            meet_event(&model, algorithm, &g->p, &g->time,
                       (g->steps > 0) & (way_to_event(&g->p) < g->time), &g->stream);
        for (int i = 0; i < coasts; i++)
            for (group *g = first; g < end; g++)
                coast(g, model.step_size);
        busy = (truth){0};
        for (group *g = first; g < end; g++)
            busy |= g->steps > 0;
    }
}

MX_INLINE void advance_as(lanes *all, int algorithm, int64_t steps) {
    const mx_oscillator model = all->model;
    if (algorithm >= MX_ZIG_ZAG && algorithm < MX_DIRECT && steps >= LONG_RUN) {
        zig_zag_out_of_step(all, algorithm, steps);
        return;
    }
    for (; steps > 0; steps--)
        for (group *g = all->groups, *end = g + all->count; g < end; g++)
            g->moves -= oscillator_step(&model, algorithm, &g->p, &g->stream);
}

static void advance_lanes(void *work, int64_t steps) {
    lanes *all = work;
    /* Unrolled, this compiles each algorithm without the others' branches. */
    MX_UNROLL for (int algorithm = 0; algorithm <= MX_THERMOSTAT; algorithm++) {
        if (algorithm == all->model.algorithm)
            advance_as(all, algorithm, steps);
    }
}

static void draw_lanes(void *work, int64_t stride, int64_t draws, double *values, size_t pitch) {
    lanes *all = work;
    size_t chains = (size_t)all->chains->count, track = chains * pitch;
    for (int64_t draw = 0; draw < draws; draw++) {
        advance_lanes(all, stride);
        for (size_t c = 0; c < chains; c++)
            values[MX_X * track + c * pitch + draw] = all->groups[c / WIDTH].p.x[c % WIDTH];
    }
    for (double *row = values; row < values + track; row += pitch) {
        const double *restrict x = row + MX_X * track;
        double *restrict x2 = row + MX_X2 * track, *restrict x4 = row + MX_X4 * track;
        for (int64_t draw = 0; draw < draws; draw++) {
            x2[draw] = x[draw] * x[draw];
            x4[draw] = x2[draw] * x2[draw];
        }
    }
}

const mx_kernel MX_ISA_NAME(mx_oscillator_kernel) = {open_lanes, advance_lanes, draw_lanes,
                                                     sync_lanes};
