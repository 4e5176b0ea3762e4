/* The SSEP and the TASEP as gaps. Gap i is the number of holes to the left of particle i, and a
   hop takes one hole from the gap ahead to the gap behind. A vector pass draws a block of these
   pairs, and a scalar loop without branches applies them. */
#include "models/batch.h"
#include "models/exclusion/engine.h"
#include "models/exclusion/picks.h"
#include "models/exclusion/rule.h"

enum { BLOCK = 64, VECTORS = BLOCK / MX_LANES };

/* Marks the two outer gaps of a TASEP between walls, where a refused hop reverses the direction. */
#define WALL 0x40000000

typedef struct {
    mx_picker picker;
    mx_exclusion chain;
    mx_chains *chains;
    uint32_t **gaps;  /* [chain][particles + 1]; a ring does not use the last */
    int32_t *origins; /* of each chain: the site of particle 0 on a ring */
} engine;

/* Up to BLOCK steps. Bit k of a mask belongs to step k. */
typedef struct {
    mx_u32s from[VECTORS], to[VECTORS];
    uint64_t origin;    /* the steps that pick particle 0 */
    uint64_t leftwards; /* unless a wall has reversed the direction */
    int count;
    bool ends_stride;
} block;

/* The part of a chain that the planning of blocks reads and changes. */
typedef struct {
    mx_pcg stream;
    mx_exclusion_lifting lifting; /* its direction ignores the walls */
    int64_t steps_left, draws_left;
} planner;

static bool reflects(const mx_exclusion *chain) {
    return chain->walls && chain->directions == 2;
}

/* Takes the picks from `lanes`, or else from `drawn`. */
MX_INLINE void plan_steps(const mx_exclusion *chain, mx_picks *lanes, const mx_u32s *drawn,
                          uint64_t leftwards, block *steps) {
    uint32_t seam = chain->walls ? 0 : (uint32_t)chain->particles;
    uint64_t origin = 0;
    int count = steps->count;
    mx_u32s lane_bit;
    MX_UNROLL for (int l = 0; l < MX_LANES; l++) lane_bit[l] = 1u << l;
    MX_UNROLL for (int v = 0; v < VECTORS; v++) {
        if (v * MX_LANES >= count)
            break;
        mx_u32s picks;
        if (lanes)
            picks = mx_picks_next(lanes);
        else
            picks = drawn[v];
        mx_u32s behind = picks >> 1, ahead = behind + 1;
        ahead &= (mx_u32s)(ahead != seam);
        mx_i32s left = {0}, none = {0};
        if (chain->process == MX_SSEP) {
            left = (mx_i32s)(picks << 31) >> 31;
            leftwards |= (uint64_t)mx_less_bits(left, none) << v * MX_LANES;
        } else if (chain->directions == 2) {
            left = (lane_bit & (uint32_t)(leftwards >> v * MX_LANES)) != 0;
        }
        steps->from[v] = mx_select(left, behind, ahead);
        steps->to[v] = mx_select(left, ahead, behind);
        origin |= (uint64_t)mx_less_bits((mx_i32s)behind, none + 1) << v * MX_LANES;
    }
    steps->origin = origin;
    steps->leftwards = leftwards;
}

/* A step heads left after an odd number of reversals. Spends the coins. */
MX_INLINE uint64_t leftward_steps(mx_exclusion_lifting *lifting, int count) {
    uint64_t left = (uint64_t)lifting->reversals << 1 | (lifting->direction < 0);
    MX_UNROLL for (int shift = 1; shift < 64; shift *= 2) left ^= left << shift;
    lifting->direction = left >> count & 1 ? -1 : 1;
    mx_spend_coins(lifting, count);
    return left;
}

/* The next block, which is empty at the end of the run. */
MX_INLINE void plan(const engine *work, const mx_exclusion *chain, planner *p, int64_t stride,
                    block *steps) {
    if (p->steps_left == 0 && --p->draws_left > 0)
        p->steps_left = stride;
    steps->count = (int)MX_MIN(p->steps_left, BLOCK);
    uint64_t leftwards = chain->directions == 2 && p->lifting.direction < 0 ? UINT64_MAX : 0;
    if (chain->reversal_digits && steps->count > 0) {
        mx_refill_coins(chain, &p->lifting, &p->stream);
        steps->count = MX_MIN(steps->count, p->lifting.coins);
        leftwards = leftward_steps(&p->lifting, steps->count);
    }
    p->steps_left -= steps->count;
    steps->ends_stride = p->steps_left == 0;
    if (MX_PICKS_PAY) {
        mx_picks lanes = mx_picks_begin(&work->picker, p->stream);
        plan_steps(chain, &lanes, NULL, leftwards, steps);
        if (mx_picks_end(&work->picker, &lanes, steps->count, &p->stream))
            return;
    }
    mx_u32s drawn[VECTORS] = {0};
    for (int k = 0; k < steps->count; k++)
        ((uint32_t *)drawn)[k] = mx_pcg_below(&p->stream, 2 * (uint32_t)chain->particles);
    plan_steps(chain, NULL, drawn, leftwards, steps);
}

MX_INLINE uint64_t reverse_bits(uint64_t x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}

/* Returns the mask of the steps that hopped. While `reflected`, each goes against its plan. */
MX_INLINE uint64_t apply(const block *steps, uint32_t *gaps, bool reflecting, bool *reflected) {
    const uint32_t *from = (const uint32_t *)(reflecting && *reflected ? steps->to : steps->from);
    const uint32_t *to = (const uint32_t *)(reflecting && *reflected ? steps->from : steps->to);
    uint64_t hops = 0;
    int count = steps->count;
    _Pragma("GCC unroll 8") for (int k = 0; k < count; k++) {
        uint32_t holes = gaps[from[k]];
        uint64_t hop = (reflecting ? holes & ~WALL : holes) != 0;
        /* Hiding its origin stops GCC from computing it twice, once for each width. */
        __asm__("" : "+r"(hop));
        gaps[from[k]] = holes - (uint32_t)hop;
        gaps[to[k]] += (uint32_t)hop;
        hops = 2 * hops + hop;
        if (reflecting && __builtin_expect(holes == WALL, 0)) {
            const uint32_t *swapped = from;
            from = to;
            to = swapped;
            *reflected = !*reflected;
        }
    }
    return reverse_bits(hops) >> (BLOCK - count);
}

static int32_t first_site(const engine *work, int c) {
    return work->chain.walls ? (int32_t)(work->gaps[c][0] & ~WALL) : work->origins[c];
}

MX_INLINE mx_phase phase_sum(const engine *work, int c) {
    const uint32_t *gaps = work->gaps[c];
    const mx_phase *phase = work->chain.phases + first_site(work, c);
    mx_phase sum = *phase;
    int64_t i = 1;
    for (; i + 3 < work->chain.particles; i += 4) {
        const mx_phase *a = phase + gaps[i], *b = a + gaps[i + 1], *d = b + gaps[i + 2];
        phase = d + (gaps[i + 3] + 4);
        sum += (a[1] + b[2]) + (d[3] + phase[0]);
    }
    for (; i < work->chain.particles; i++) {
        phase += gaps[i] + 1;
        sum += *phase;
    }
    return sum;
}

MX_INLINE void move_origin(engine *work, int c, const block *steps, uint64_t hopped) {
    uint64_t moves = hopped & steps->origin;
    int32_t sites = work->chain.sites;
    int32_t origin = work->origins[c] + __builtin_popcountll(moves & ~steps->leftwards) -
                     __builtin_popcountll(moves & steps->leftwards);
    work->origins[c] = origin >= 0 && origin < sites ? origin : mx_wrap(origin % sites, sites);
}

/* Each block is planned before the one ahead of it is applied, so that the vector and scalar units
   work at the same time. */
MX_INLINE void run_chain(engine *work, mx_exclusion known, int c, mx_exclusion_run run) {
    const mx_exclusion *chain = &known;
    mx_chains *chains = work->chains;
    mx_exclusion_state *state = mx_chain_state(chains, c);
    planner p = {chains->streams[c], state->lifting, 0, run.draws + 1};
    uint32_t *gaps = work->gaps[c];
    bool reflected = false;
    block blocks[2];
    blocks[1].count = 0;
    for (int64_t turn = 0, draw = 0;; turn ^= 1) {
        plan(work, chain, &p, run.stride, &blocks[turn]);
        const block *steps = &blocks[turn ^ 1];
        if (steps->count > 0) {
            uint64_t hopped = reflects(chain) ? apply(steps, gaps, true, &reflected)
                                              : apply(steps, gaps, false, &reflected);
            chains->counters[c] += __builtin_popcountll(hopped);
            move_origin(work, c, steps, hopped);
            if (steps->ends_stride && run.values)
                mx_exclusion_observe(chain, phase_sum(work, c), run.values + c * run.pitch + draw++,
                                     run.apart);
        }
        if (blocks[turn].count == 0)
            break;
    }
    chains->streams[c] = p.stream;
    state->lifting = p.lifting;
    state->lifting.direction *= reflected ? -1 : 1;
}

static void run_chains(void *opened, mx_exclusion_run run) {
    engine *work = opened;
    const mx_exclusion *chain = &work->chain;
    for (int c = 0; c < work->chains->count; c++) {
        if (chain->process == MX_SSEP)
            run_chain(work, mx_exclusion_known(chain, MX_SSEP, 1), c, run);
        else if (chain->directions == 1)
            run_chain(work, mx_exclusion_known(chain, MX_TASEP, 1), c, run);
        else
            run_chain(work, mx_exclusion_known(chain, MX_TASEP, 2), c, run);
    }
}

static void load(void *opened) {
    engine *work = opened;
    const mx_exclusion *chain = &work->chain;
    uint32_t mark = reflects(chain) ? WALL : 0;
    for (int c = 0; c < work->chains->count; c++) {
        const mx_exclusion_state *state = mx_chain_state(work->chains, c);
        uint32_t *gaps = work->gaps[c];
        int32_t last = state->site[chain->particles - 1], previous = chain->walls ? -1 : last;
        for (int32_t i = 0; i < chain->particles; previous = state->site[i++])
            gaps[i] = mx_wrap(state->site[i] - previous - 1, chain->sites);
        gaps[0] |= mark;
        gaps[chain->particles] = (chain->sites - 1 - last) | mark;
        work->origins[c] = state->site[0];
    }
}

static void store(void *opened) {
    const engine *work = opened;
    for (int c = 0; c < work->chains->count; c++) {
        mx_exclusion_state *state = mx_chain_state(work->chains, c);
        const uint32_t *gaps = work->gaps[c];
        state->site[0] = first_site(work, c);
        for (int32_t i = 1; i < work->chain.particles; i++)
            state->site[i] = mx_wrap(state->site[i - 1] + 1 + (int32_t)gaps[i], work->chain.sites);
    }
}

static void *open_engine(const mx_exclusion *chain, mx_chains *chains, int64_t *shortest,
                         mx_pool *pool) {
    engine *work = mx_new(pool, engine, 1);
    work->chain = *chain;
    work->chains = chains;
    work->gaps = mx_new(pool, uint32_t *, chains->count);
    for (int c = 0; c < chains->count; c++)
        work->gaps[c] = mx_new(pool, uint32_t, chain->particles + 1);
    work->origins = mx_new(pool, int32_t, chains->count);
    mx_picker_fill(&work->picker, chain->particles);
    *shortest = 8 + chain->particles / 8;
    return work;
}

const mx_exclusion_engine MX_ISA_NAME(mx_exclusion_gaps) = {open_engine, load, store, run_chains};
