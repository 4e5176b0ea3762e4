/* The TASEP with one direction, as levels. The level of particle i is site - i, counted on past the
   end of the ring, so a particle hops exactly if its level is below the next one's. A last entry
   repeats particle 0, one turn further on. */
#include "models/batch.h"
#include "models/exclusion/engine.h"
#include "models/exclusion/picks.h"
#include "models/exclusion/rule.h"

typedef struct {
    mx_picker picker;
    mx_exclusion chain;
    mx_chains *chains;
    uint32_t **levels;  /* [chain][particles + 1] */
    int64_t *reference; /* of each chain: its sum of levels, less the hops not yet counted */
} engine;

MX_INLINE void pick_particles(const mx_picker *picker, mx_pcg *stream, int count, mx_u32s *picked) {
    if (MX_PICKS_PAY) {
        mx_picks lanes = mx_picks_begin(picker, *stream);
        for (int v = 0; v * MX_LANES < count; v++)
            picked[v] = mx_picks_next(&lanes) >> 1;
        if (mx_picks_end(picker, &lanes, count, stream))
            return;
    }
    uint32_t bound = picker->bound;
    for (int k = 0; k < count; k++)
        ((uint32_t *)picked)[k] = mx_pcg_below(stream, bound) / 2;
}

/* The last entry is brought up to date once a vector, unless that picks both the first particle and
   the last. */
MX_INLINE void apply(const mx_exclusion *chain, const mx_u32s *picked, int count,
                     uint32_t *levels) {
    const int32_t last = chain->particles - 1, holes = chain->sites - chain->particles;
    const mx_i32s none = {0};
    uint32_t *next = levels + 1;
    __asm__("" : "+r"(next)); /* GCC otherwise spends an instruction a step on sharing addresses */
    for (; count > 0; count -= MX_LANES, picked++) {
        const uint32_t *i = (const uint32_t *)picked;
        uint32_t firsts = mx_less_bits((mx_i32s)*picked, none + 1);
        uint32_t lasts = mx_less_bits(none + (last - 1), (mx_i32s)*picked);
        if (__builtin_expect(count >= MX_LANES && firsts * lasts == 0, 1)) {
            next[last] = levels[0] + holes;
            MX_UNROLL for (int l = 0; l < MX_LANES; l++) levels[i[l]] += levels[i[l]] < next[i[l]];
            continue;
        }
        for (int l = 0; l < MX_MIN(MX_LANES, count); l++) {
            next[last] = levels[0] + holes;
            levels[i[l]] += levels[i[l]] < next[i[l]];
        }
    }
}

/* Takes off whole turns, so that particle 0 is on its site. */
static void unwind(const engine *work, int c) {
    uint32_t *levels = work->levels[c], turns = levels[0] - levels[0] % work->chain.sites;
    for (int32_t i = 0; i < work->chain.particles; i++)
        levels[i] -= turns;
    work->reference[c] -= (int64_t)turns * work->chain.particles;
}

MX_INLINE void advance(const engine *work, const mx_exclusion *chain, int c, mx_pcg *stream,
                       int64_t left) {
    mx_u32s picked[MX_MOST_PICKS / MX_LANES];
    for (int count; left > 0; left -= count) {
        count = (int)MX_MIN(left, MX_MOST_PICKS);
        pick_particles(&work->picker, stream, count, picked);
        apply(chain, picked, count, work->levels[c]);
        if (work->levels[c][0] >= (uint32_t)chain->sites)
            unwind(work, c);
    }
}

MX_INLINE mx_phase phase_sum(const mx_exclusion *chain, const uint32_t *levels) {
    const mx_phase *phases = chain->phases;
    mx_phase sum = {0};
    int64_t i = 0;
    for (; i + 3 < chain->particles; i += 4, phases += 4)
        sum += (phases[levels[i]] + (phases + 1)[levels[i + 1]]) +
               ((phases + 2)[levels[i + 2]] + (phases + 3)[levels[i + 3]]);
    for (; i < chain->particles; i++, phases++)
        sum += phases[levels[i]];
    return sum;
}

static void run_chains(void *opened, mx_exclusion_run run) {
    const engine *work = opened;
    const mx_exclusion chain = work->chain;
    for (int c = 0; c < work->chains->count; c++) {
        mx_pcg stream = work->chains->streams[c];
        for (int64_t draw = 0; draw < run.draws; draw++) {
            advance(work, &chain, c, &stream, run.stride);
            if (run.values)
                mx_exclusion_observe(&chain, phase_sum(&chain, work->levels[c]),
                                     run.values + c * run.pitch + draw, run.apart);
        }
        work->chains->streams[c] = stream;
    }
}

static void load(void *opened) {
    const engine *work = opened;
    for (int c = 0; c < work->chains->count; c++) {
        const mx_exclusion_state *state = mx_chain_state(work->chains, c);
        int32_t origin = state->site[0];
        work->reference[c] = 0;
        for (int32_t i = 0; i < work->chain.particles; i++) {
            work->levels[c][i] = origin + mx_wrap(state->site[i] - origin, work->chain.sites) - i;
            work->reference[c] += work->levels[c][i];
        }
    }
}

static void store(void *opened) {
    const engine *work = opened;
    for (int c = 0; c < work->chains->count; c++) {
        mx_exclusion_state *state = mx_chain_state(work->chains, c);
        int64_t sum = 0;
        for (int32_t i = 0; i < work->chain.particles; i++) {
            state->site[i] = mx_wrap((int32_t)work->levels[c][i] + i, work->chain.sites);
            sum += work->levels[c][i];
        }
        work->chains->counters[c] += sum - work->reference[c];
        work->reference[c] = sum;
    }
}

static void *open_engine(const mx_exclusion *chain, mx_chains *chains, int64_t *shortest,
                         mx_pool *pool) {
    /* With few particles, too many vectors pick both the first and the last. */
    if (chain->process != MX_TASEP || chain->directions == 2 || chain->particles < 48)
        return NULL;
    engine *work = mx_new(pool, engine, 1);
    mx_picker_fill(&work->picker, chain->particles);
    work->chain = *chain;
    work->chains = chains;
    work->levels = mx_new(pool, uint32_t *, chains->count);
    for (int c = 0; c < chains->count; c++)
        work->levels[c] = mx_new(pool, uint32_t, chain->particles + 1);
    work->reference = mx_new(pool, int64_t, chains->count);
    *shortest = 8 + chain->particles / 12;
    return work;
}

const mx_exclusion_engine MX_ISA_NAME(mx_exclusion_levels) = {open_engine, load, store, run_chains};
