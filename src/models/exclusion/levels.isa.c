/* The SSEP and the TASEP as levels. The level of particle i is site - i, counted on past the end of
   the ring, so it can hop exactly if its level differs from that of its neighbour on that side.
   Levels -1 and `particles` are the walls, or images of the last and first particle a turn away.

   Vectors lay out a bundle of steps: who moves, and which way. Meanwhile scalar code without
   branches makes the bundle before, so that both halves of the processor work at once. */
#include "models/exclusion/engine.h"
#include "models/exclusion/picks.h"

/* Added to every level, so that none is negative. */
enum { GROUND = 1 << 25 };
/* The most steps before whole turns are taken off, while the sum of phases is followed or not. */
enum { TRAIL = MX_PHASE_MARGIN, SEGMENT = 1 << 20 };
/* With fewer particles, so many bundles move both the first and the last that images do not pay. */
enum { FEW_PARTICLES = 64 };

typedef struct {
    mx_picker picker;
    mx_exclusion chain;
    mx_chains *chains;
    uint32_t **levels;  /* [chain][-1..particles] */
    int64_t *reference; /* of each chain: its sum of levels at the last sync, less the turns */
} engine;

typedef struct {
    mx_choices choices;
    mx_bundle_numbers ways; /* +1 or -1 */
    /* The fastest layout: the addresses of the movers' levels, for even steps and then odd ones. */
    mx_u64s addresses[2][MX_BUNDLE_VECTORS];
    uint32_t delicate; /* nonzero if an image could be stale, or a wall could turn a step round */
    /* The general one: each neighbour, and the shift that brings its level across the seam. */
    mx_bundle_numbers movers, neighbours, shifts;
} bundle;

/* What a chain's steps change besides its levels, in a local copy that can stay in registers. */
typedef struct {
    uint32_t *level;
    mx_pcg *stream;
    mx_exclusion_lifting *lifting;
    uint64_t rightward_hops; /* not counted with one direction */
    mx_phase sum;
    int64_t mirror; /* -2 if the walls have reversed the planned ways, and else 0 */
} walker;

static bool is_one_way(const mx_exclusion *chain) {
    return chain->process == MX_TASEP && chain->directions == 1;
}

static bool reflects(const mx_exclusion *chain) {
    return chain->walls && chain->directions == 2;
}

MX_INLINE mx_i32s ways_of(const mx_exclusion *chain, const mx_choices *choices, int vector) {
    mx_u32s lane_bit;
    MX_UNROLL for (int l = 0; l < MX_LANES; l++) lane_bit[l] = 1u << (vector * MX_LANES + l);
    mx_i32s left = {0};
    if (chain->process == MX_SSEP)
        left = (mx_i32s)((mx_u32s)choices->picks.vectors[vector] << 31) >> 31;
    else if (chain->directions == 2)
        left = (lane_bit & choices->leftward) != 0;
    return left | 1;
}

MX_INLINE void lay_out_addresses(const mx_exclusion *chain, const uint32_t *level, bundle *b) {
    uint32_t firsts = 0, lasts = 0;
    MX_UNROLL for (int v = 0; v < MX_BUNDLE_VECTORS; v++) {
        mx_i32s movers = b->choices.picks.vectors[v] >> 1;
        mx_u64s offsets = (mx_u64s)(movers * (int32_t)sizeof *level);
        if (!is_one_way(chain))
            b->ways.vectors[v] = ways_of(chain, &b->choices, v);
        b->addresses[0][v] = (uintptr_t)level + (offsets & UINT32_MAX);
        b->addresses[1][v] = (uintptr_t)level + (offsets >> 32);
        firsts |= mx_less_bits(movers, (mx_i32s){0} + 1);
        lasts |= mx_less_bits((mx_i32s){0} + (chain->particles - 2), movers);
    }
    b->delicate = reflects(chain) ? firsts | lasts : firsts * lasts;
}

MX_INLINE void lay_out_neighbours(const mx_exclusion *chain, bundle *b) {
    int32_t turn = chain->walls ? 0 : chain->particles;
    int32_t holes = chain->walls ? 0 : chain->sites - chain->particles;
    MX_UNROLL for (int v = 0; v < MX_BUNDLE_VECTORS; v++) {
        mx_i32s movers = b->choices.picks.vectors[v] >> 1, ways = ways_of(chain, &b->choices, v);
        mx_i32s next = movers + ways, before = next < 0, after = next == chain->particles;
        b->movers.vectors[v] = movers;
        b->ways.vectors[v] = ways;
        b->neighbours.vectors[v] = next + (before & turn) - (after & turn);
        b->shifts.vectors[v] = (after & holes) - (before & holes);
    }
}

/* The level after a step towards a neighbour at the level `next`. */
MX_INLINE uint32_t hop(const mx_exclusion *chain, walker *w, uint32_t level, int64_t way,
                       uint32_t next) {
    if (is_one_way(chain))
        return level + (level < next);
#ifdef __x86_64__
    /* The two lines below, with one comparison and no branch, which compilers do not manage. */
    uint32_t moved;
    __asm__("lea (%q0, %3), %2; cmp %4, %0; cmovne %2, %0; adc $0, %1"
            : "+r"(level), "+r"(w->rightward_hops), "=&r"(moved)
            : "r"(way), "rm"(next)
            : "cc");
    return level;
#else
    w->rightward_hops += level < next;
    return level == next ? level : level + (uint32_t)way;
#endif
}

MX_INLINE int64_t way_of(const mx_exclusion *chain, const walker *w, const bundle *b, int k) {
    return is_one_way(chain) ? 1 : b->ways.of[k] ^ (reflects(chain) ? w->mirror : 0);
}

MX_INLINE void step_by_addresses(const mx_exclusion *chain, walker *w, const bundle *b) {
    uint32_t holes = chain->sites - chain->particles;
    if (!chain->walls)
        w->level[chain->particles] = w->level[0] + holes;
    if (!chain->walls && !is_one_way(chain))
        w->level[-1] = w->level[chain->particles - 1] - holes;
    MX_UNROLL for (int k = 0; k < MX_BUNDLE; k++) {
        uintptr_t address = ((const uint64_t *)b->addresses[k % 2])[k / 2];
        uint32_t *mover = (uint32_t *)address; // NOLINT(performance-no-int-to-ptr)
        int64_t way = way_of(chain, w, b, k);
        *mover = hop(chain, w, *mover, way, mover[way]);
    }
}

MX_INLINE mx_phase phase_of(const mx_exclusion *chain, int64_t particle, uint32_t level) {
    return chain->phases[particle + level - GROUND];
}

/* Unless `trail` is NULL, the sum of phases follows the hop, and is left in trail[k]. */
MX_INLINE void step_by_neighbour(const mx_exclusion *chain, walker *w, const bundle *b, int k,
                                 mx_phase *trail) {
    int64_t mover = b->movers.of[k], way = way_of(chain, w, b, k);
    int64_t neighbour = reflects(chain) ? mover + way : b->neighbours.of[k];
    uint32_t before = w->level[mover], next = w->level[neighbour] + b->shifts.of[k];
    uint32_t after = w->level[mover] = hop(chain, w, before, way, next);
    if (trail)
        trail[k] = w->sum += phase_of(chain, mover, after) - phase_of(chain, mover, before);
    if (reflects(chain) && __builtin_expect((uint64_t)neighbour >= (uint64_t)chain->particles, 0))
        w->mirror ^= before == next ? -2 : 0;
}

MX_INLINE void step_by_neighbours(const mx_exclusion *chain, walker *w, const bundle *b, int count,
                                  mx_phase *trail) {
    int k = 0;
    if (__builtin_constant_p(count) && count == MX_BUNDLE)
        MX_UNROLL for (; k < MX_BUNDLE; k++) step_by_neighbour(chain, w, b, k, trail);
    for (; k < count; k++)
        step_by_neighbour(chain, w, b, k, trail);
}

MX_INLINE void plan(const engine *work, const mx_exclusion *chain, const walker *w,
                    mx_source *source, bool addressed, bundle *b) {
    mx_choose_bundle(&work->picker, chain, source, &b->choices);
    if (addressed)
        lay_out_addresses(chain, w->level, b);
    else
        lay_out_neighbours(chain, b);
}

/* Makes from 1 to `steps` steps, and returns their number. A rejected draw ends the segment, as it
   spoils what was planned after it. */
MX_INLINE int make_segment(const engine *work, const mx_exclusion *chain, walker *w, int steps,
                           bool addressed, mx_phase *trail) {
    bundle bundles[2], *now = bundles, *coming = bundles + 1;
    mx_source source = mx_source_at(&work->picker, *w->stream, *w->lifting);
    plan(work, chain, w, &source, addressed, now);
    int made = 0;
    for (; made + MX_BUNDLE < steps && !now->choices.spoilt; made += MX_BUNDLE) {
        plan(work, chain, w, &source, addressed, coming);
        if (addressed && __builtin_expect(!now->delicate, 1)) {
            step_by_addresses(chain, w, now);
        } else {
            if (addressed)
                lay_out_neighbours(chain, now);
            step_by_neighbours(chain, w, now, MX_BUNDLE, trail ? trail + made : NULL);
        }
        bundle *done = now;
        now = coming;
        coming = done;
    }
    int count = MX_MIN(steps - made, MX_BUNDLE);
    mx_settle_choices(&work->picker, chain, &now->choices, count, w->stream, w->lifting);
    if (addressed || now->choices.spoilt)
        lay_out_neighbours(chain, now);
    step_by_neighbours(chain, w, now, count, trail ? trail + made : NULL);
    return made + count;
}

/* Takes off whole turns, so that particle 0 is on its site. */
static void unwind(const engine *work, int c) {
    uint32_t *level = work->levels[c];
    int32_t first = (int32_t)level[0] - GROUND, particles = work->chain.particles;
    int32_t turns = first - mx_wrap(first % work->chain.sites, work->chain.sites);
    for (int32_t i = 0; i < particles; i++)
        level[i] -= turns;
    work->reference[c] -= (int64_t)turns * particles;
}

/* Unless `next` is NULL, follows the sum of phases and makes the draws on the way. */
MX_INLINE void walk(const engine *work, const mx_exclusion *chain, int c, walker *w, int64_t left,
                    const mx_course *run, mx_next_draw *next) {
    mx_phase trail[TRAIL];
    for (int steps; left > 0; left -= steps) {
        steps = (int)MX_MIN(MX_MIN(left, next ? TRAIL : SEGMENT), mx_choosable(chain, w->lifting));
        if (next) {
            steps = make_segment(work, chain, w, steps, false, trail);
            mx_draw_along(chain, run, trail, steps, next);
        } else if (chain->particles < FEW_PARTICLES) {
            steps = make_segment(work, chain, w, steps, false, NULL);
        } else {
            steps = make_segment(work, chain, w, steps, true, NULL);
        }
        if (w->level[0] - GROUND >= (uint32_t)chain->sites)
            unwind(work, c);
    }
}

MX_INLINE mx_phase phase_sum(const mx_exclusion *chain, const uint32_t *level) {
    mx_phase sum = {0};
    const mx_phase *phases = chain->phases;
    const uint32_t *end = level + chain->particles;
    for (; end - level >= 4; level += 4, phases += 4) {
        mx_phase four = {0};
        MX_UNROLL for (int64_t i = 0; i < 4; i++) four += phases[i + level[i] - GROUND];
        sum += four;
    }
    for (; level < end; level++, phases++)
        sum += phases[(int64_t)*level - GROUND];
    return sum;
}

MX_INLINE void run_chain(const engine *work, mx_exclusion chain, int c, mx_course run,
                         mx_phase *sums) {
    mx_exclusion_state *state = mx_chain_state(work->chains, c);
    walker w = {work->levels[c], &work->chains->streams[c], .lifting = &state->lifting};
    mx_next_draw next = mx_first_draw(&run, c);
    if (sums) {
        w.sum = sums[c];
        walk(work, &chain, c, &w, run.stride * run.draws, &run, &next);
        sums[c] = w.sum;
    }
    for (int64_t draw = 0; !sums && draw < run.draws; draw++) {
        walk(work, &chain, c, &w, run.stride, &run, NULL);
        if (run.values)
            mx_exclusion_observe(&chain, phase_sum(&chain, w.level), next.value++, run.track);
    }
    state->lifting.direction *= w.mirror ? -1 : 1;
    work->chains->counters[c] += 2 * w.rightward_hops; /* sync takes off the net displacement */
}

static void run_chains(void *opened, mx_course run, mx_phase *sums) {
    const engine *work = opened;
    const mx_exclusion *chain = &work->chain;
    for (int c = 0; c < work->chains->count; c++) {
        if (chain->process == MX_SSEP)
            run_chain(work, mx_exclusion_known(chain, MX_SSEP, 1), c, run, sums);
        else if (chain->directions == 1)
            run_chain(work, mx_exclusion_known(chain, MX_TASEP, 1), c, run, sums);
        else
            run_chain(work, mx_exclusion_known(chain, MX_TASEP, 2), c, run, sums);
    }
}

static void sync(void *opened) {
    const engine *work = opened;
    const mx_exclusion chain = work->chain;
    for (int c = 0; c < work->chains->count; c++) {
        mx_exclusion_state *state = mx_chain_state(work->chains, c);
        const uint32_t *level = work->levels[c];
        int64_t sum = 0;
        for (int32_t i = 0; i < chain.particles; i++) {
            state->site[i] = mx_wrap((int32_t)level[i] - GROUND + i, chain.sites);
            sum += level[i];
        }
        int64_t displacement = sum - work->reference[c];
        work->chains->counters[c] += is_one_way(&chain) ? displacement : -displacement;
        work->reference[c] = sum;
    }
}

static void load(engine *work, int c, mx_pool *pool) {
    const mx_exclusion *chain = &work->chain;
    const mx_exclusion_state *state = mx_chain_state(work->chains, c);
    uint32_t *level = work->levels[c] = mx_new(pool, uint32_t, chain->particles + 2) + 1;
    level[-1] = GROUND;
    level[chain->particles] = GROUND + chain->sites - chain->particles;
    for (int32_t i = 0, origin = state->site[0]; i < chain->particles; i++) {
        level[i] = GROUND + origin + mx_wrap(state->site[i] - origin, chain->sites) - i;
        work->reference[c] += level[i];
    }
}

static void *open_engine(const mx_exclusion *chain, mx_chains *chains, int64_t *short_stride,
                         mx_pool *pool) {
    engine *work = mx_new(pool, engine, 1);
    mx_picker_fill(&work->picker, chain->particles);
    work->chain = *chain;
    work->chains = chains;
    work->levels = mx_new(pool, uint32_t *, chains->count);
    work->reference = mx_new(pool, int64_t, chains->count);
    for (int c = 0; c < chains->count; c++)
        load(work, c, pool);
    *short_stride = 64 + chain->particles / 3;
    return work;
}

const mx_exclusion_engine MX_ISA_NAME(mx_exclusion_levels) = {open_engine, run_chains, sync};
