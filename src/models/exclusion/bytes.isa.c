/* The SSEP and the TASEP on a short lattice, a chain to each byte of a vector. A step goes through
   all the particles, and moves in each chain the one that it picked.

   Particle i is held as its level, site - i, which counts the holes to its left and runs on modulo
   256 round a ring. Two neighbours touch when their levels are equal. */
#include "base/lanes_pcg.h"
#include "models/batch.h"
#include "models/exclusion/engine.h"
#include "models/exclusion/rule.h"

#include <string.h>

typedef uint8_t bytes MX_VECTOR_OF;

/* A byte must hold a block's hops, a choice, and every site with one more on either side. */
enum { GROUP = sizeof(bytes), BLOCK = 128, MOST_PARTICLES = 128, MOST_SITES = 254 };

typedef struct {
    bytes origin;    /* the site of particle 0 */
    bytes leftwards; /* a mask */
    bytes *levels;   /* then one for the neighbour or wall beyond the last */
    int first, count;
} group;

typedef struct {
    mx_exclusion chain;
    mx_chains *chains;
    int group_count;
    group *groups;
} engine;

/* Each quarter of a group's chains draws in lanes of 32 bits, and keeps one byte of them. */
static int byte_of(int lane) {
    int quarter = lane / MX_LANES;
    return lane % MX_LANES * 4 +
           (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? quarter : 3 - quarter);
}

/* The next `steps` results of mx_pcg_below for up to MX_LANES streams. */
MX_INLINE void pick(mx_pcg *streams, int count, uint32_t bound, int steps, mx_u32s *picks) {
    mx_pcg_lanes lanes = mx_pcg_across(streams, count);
    uint32_t least = -bound % bound;
    mx_i32s rejected = {0};
    for (int k = 0; k < steps; k++) {
        mx_u32s draws = mx_pcg_lanes_next(&lanes);
        rejected |= draws * bound < least;
        picks[k] = mx_multiply_high(draws, bound);
    }
    mx_pcg_lanes after = lanes;
    for (int l = 0; l < count; l++) {
        if (!rejected[l])
            streams[l].state = mx_pcg_lane_state(&after, l);
        for (int k = 0; rejected[l] && k < steps; k++)
            picks[k][l] = mx_pcg_below(&streams[l], bound);
    }
}

/* Draws up to `steps` steps and returns their number. A choice is twice the particle, plus one for
   a backward hop in the SSEP or a reversal in the TASEP. */
static int choose(const engine *work, const group *g, int steps, bytes *choices) {
    const mx_exclusion *chain = &work->chain;
    mx_pcg *streams = work->chains->streams + g->first;
    mx_u32s reversals[4] = {0}, picks[BLOCK];
    for (int lane = 0; chain->reversal_digits && lane < g->count; lane++) {
        mx_exclusion_state *state = mx_chain_state(work->chains, g->first + lane);
        mx_refill_coins(chain, &state->lifting, &streams[lane]);
        steps = MX_MIN(steps, state->lifting.coins);
        reversals[lane / MX_LANES][lane % MX_LANES] = state->lifting.reversals;
        mx_spend_coins(&state->lifting, steps);
    }
    memset(choices, 0, steps * sizeof *choices);
    uint32_t kept = chain->process == MX_SSEP ? 0xff : 0xfe;
    for (int quarter = 0; quarter * MX_LANES < g->count; quarter++) {
        int lane = quarter * MX_LANES, count = MX_MIN(MX_LANES, g->count - lane);
        pick(streams + lane, count, 2 * (uint32_t)chain->particles, steps, picks);
        mx_u32s coins = reversals[quarter];
        for (int k = 0; k < steps; k++, coins >>= 1)
            choices[k] |= (bytes)(((picks[k] & kept) | (coins & 1)) << 8 * quarter);
    }
    return steps;
}

/* Returns the mask of the chains that hopped. */
MX_INLINE bytes step(const mx_exclusion *chain, group *g, bytes choice) {
    const uint8_t sites = (uint8_t)chain->sites, last = (uint8_t)(chain->particles - 1);
    const uint8_t holes = sites - last - 1, ring = chain->walls ? 0 : 0xff;
    bytes *levels = g->levels, particle = choice >> 1, odd = -(choice & 1), left = {0};
    if (chain->process == MX_SSEP)
        left = odd;
    if (chain->directions == 2)
        left = g->leftwards;
    bytes way = left | 1, hopped = {0}, here = levels[0], before = here, countdown = particle;
    bytes behind = (levels[last] - holes) & ring;
    levels[last + 1] = (here & ring) + holes;
    _Pragma("GCC unroll 2") for (int i = 0; i <= last; i++, countdown -= 1) {
        bytes ahead = levels[i + 1];
        bytes hop = (bytes)((countdown == 0) & (mx_select(left, behind, ahead) != here));
        levels[i] = here + (hop & way);
        hopped |= hop;
        behind = here;
        here = ahead;
    }
    bytes origin = g->origin + levels[0] - before;
    g->origin = origin + (sites & (bytes)(origin == 255)) - (sites & (bytes)(origin == sites));
    if (chain->directions == 2) {
        bytes at_wall = ~hopped & (bytes)(particle == (last & ~left));
        g->leftwards = left ^ odd ^ (at_wall & (uint8_t)~ring);
    }
    return hopped;
}

static void sum_phases(const engine *work, const group *g, mx_phase *sums) {
    int32_t particles = work->chain.particles;
    bytes distances[MOST_PARTICLES]; /* from particle 0 */
    for (int32_t i = 1; i < particles; i++)
        distances[i] = g->levels[i] - g->levels[0] + (uint8_t)i;
    for (int lane = 0; lane < g->count; lane++) {
        const mx_phase *phases = work->chain.phases + g->origin[byte_of(lane)];
        const uint8_t *distance = (const uint8_t *)distances + byte_of(lane);
        mx_phase sum = phases[0];
        _Pragma("GCC unroll 4") for (int64_t i = 1; i < particles; i++) {
            sum += phases[distance[i * GROUP]];
        }
        sums[lane] = sum;
    }
}

MX_INLINE void run_group(const engine *work, mx_exclusion chain, group *g, mx_exclusion_run run) {
    mx_phase sums[MX_TILE * GROUP];
    int64_t draw = 0, until_draw = run.stride;
    for (int64_t left = run.stride * run.draws; left > 0;) {
        bytes choices[BLOCK], hops = {0};
        int steps = choose(work, g, (int)MX_MIN(left, BLOCK), choices);
        for (int k = 0; k < steps; k++) {
            hops -= step(&chain, g, choices[k]);
            if (--until_draw > 0 || !run.values)
                continue;
            sum_phases(work, g, sums + draw % MX_TILE * g->count);
            mx_exclusion_record(&chain, &run, g->first, g->count, draw++, sums);
            until_draw = run.stride;
        }
        for (int lane = 0; lane < g->count; lane++)
            work->chains->counters[g->first + lane] += hops[byte_of(lane)];
        left -= steps;
    }
}

static void run_groups(void *opened, mx_exclusion_run run) {
    const engine *work = opened;
    const mx_exclusion *chain = &work->chain;
    for (group *g = work->groups; g < work->groups + work->group_count; g++) {
        if (chain->process == MX_SSEP)
            run_group(work, mx_exclusion_known(chain, MX_SSEP, 1), g, run);
        else if (chain->directions == 1)
            run_group(work, mx_exclusion_known(chain, MX_TASEP, 1), g, run);
        else
            run_group(work, mx_exclusion_known(chain, MX_TASEP, 2), g, run);
    }
}

static void load(void *opened) {
    const engine *work = opened;
    for (int c = 0; c < work->chains->count; c++) {
        const mx_exclusion_state *state = mx_chain_state(work->chains, c);
        group *g = &work->groups[c / GROUP];
        int byte = byte_of(c % GROUP), origin = state->site[0];
        g->origin[byte] = (uint8_t)origin;
        g->leftwards[byte] = state->lifting.direction < 0 ? 0xff : 0;
        for (int32_t i = 0; i < work->chain.particles; i++)
            g->levels[i][byte] = origin + mx_wrap(state->site[i] - origin, work->chain.sites) - i;
    }
}

static void store(void *opened) {
    const engine *work = opened;
    for (int c = 0; c < work->chains->count; c++) {
        mx_exclusion_state *state = mx_chain_state(work->chains, c);
        const group *g = &work->groups[c / GROUP];
        int byte = byte_of(c % GROUP);
        state->lifting.direction = g->leftwards[byte] ? -1 : 1;
        for (int32_t i = 0; i < work->chain.particles; i++) {
            uint8_t holes = g->levels[i][byte] - g->levels[0][byte];
            state->site[i] = mx_wrap(g->origin[byte] + holes + i, work->chain.sites);
        }
    }
}

static void *open_engine(const mx_exclusion *chain, mx_chains *chains, int64_t *shortest,
                         mx_pool *pool) {
    int group_count = (chains->count + GROUP - 1) / GROUP;
    /* A step costs a group about what the gaps engine takes for this many chains. */
    int worth = 6 + chain->particles * 7 / 8;
    if (chain->sites > MOST_SITES || chain->particles > MOST_PARTICLES ||
        chains->count < worth * group_count)
        return NULL;
    engine work = {*chain, chains, group_count, mx_new(pool, group, group_count)};
    for (int i = 0; i < group_count; i++)
        work.groups[i] = (group){.levels = mx_new(pool, bytes, chain->particles + 1),
                                 .first = i * GROUP,
                                 .count = MX_MIN(GROUP, chains->count - i * GROUP)};
    *shortest = 1 + chain->particles / 12;
    return mx_copy(pool, &work, sizeof work);
}

const mx_exclusion_engine MX_ISA_NAME(mx_exclusion_bytes) = {open_engine, load, store, run_groups};
