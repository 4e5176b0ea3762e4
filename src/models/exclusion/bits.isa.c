/* The lifted TASEP as bits, a chain to a lane. The pointer moves locally, so a window round it is
   cut out of each ring, stepped in registers and put back. The rare chain whose pointer leaves the
   window repeats those steps on its ring. A ring of up to 64 bits never leaves its window. */
#include "base/lanes_pcg.h"
#include "models/batch.h"
#include "models/exclusion/engine.h"
#include "models/exclusion/rule.h"
#include "models/exclusion/windows.h"

#include <string.h>

typedef struct {
    mx_windows windows;
    mx_group_words state, increment; /* of the streams */
    int first, count, spent;         /* the chains, and the coins that each has spent */
    uint8_t *rings;
    int32_t pointer[MX_GROUP];                   /* the active particle's bit */
    int64_t hops[MX_GROUP], left_hops[MX_GROUP]; /* since the last store */
    /* At the last store. Bits have no labels, so these serve to find them again. */
    int64_t site_sum[MX_GROUP];
    int32_t leftmost[MX_GROUP];
} group;

typedef struct {
    mx_exclusion chain;
    mx_chains *chains;
    int32_t span;      /* the bits of a ring */
    size_t ring_bytes; /* with room for a word at any bit */
    int steps, margin; /* of a window, and its least number of bits below the pointer */
    mx_phase *nibbles; /* [bit/4][those 4 bits]: the sum of their phases */
    int group_count;
    group *groups;
} engine;

/* Byte 0 of a ring holds bits 0 to 7. */
static uint64_t in_ring_order(uint64_t word) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

static uint64_t read_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return in_ring_order(word);
}

static void flip_word(uint8_t *bytes, uint64_t flipped) {
    uint64_t word = in_ring_order(read_word(bytes) ^ flipped);
    memcpy(bytes, &word, sizeof word);
}

static bool is_set(const uint8_t *ring, int32_t bit) {
    return ring[bit >> 3] >> (bit & 7) & 1;
}

static void flip(uint8_t *ring, int32_t bit, bool flipped) {
    ring[bit >> 3] ^= flipped << (bit & 7);
}

static uint8_t *ring_of(const engine *work, const group *g, int lane) {
    return g->rings + lane * work->ring_bytes;
}

/* mx_toss for every chain. Streams that have settled their coins run on, unrecorded. */
MX_INLINE void toss(group *g, uint64_t probability, mx_group_words *coins) {
#if MX_WORDS_WIDE > 1
    for (int i = 0; i < MX_INTERLEAVED && i * MX_WORDS_WIDE < g->count; i += 2) {
        mx_u64s *state = &g->state.words[i], *increment = &g->increment.words[i];
        mx_u64s even = state[0], odd = state[1], low = (mx_u64s){0} + UINT32_MAX;
        mx_pcg_lanes lanes = {
            {even, odd}, {increment[0], increment[1]}, (mx_u64s){0} + MX_PCG_MULTIPLIER};
        mx_u32s heads = {0}, open = ~heads;
        for (uint64_t digits = probability; digits && mx_less_bits(open != 0, (mx_i32s){0});
             digits <<= 1) {
            mx_u32s settled = open & mx_pcg_lanes_next(&lanes);
            even = mx_either(mx_disjoint((mx_u64s)open, low), even, lanes.state[0]);
            odd = mx_either(mx_disjoint((mx_u64s)open, ~low), odd, lanes.state[1]);
            heads |= settled & -(uint32_t)(digits >> 63);
            open ^= settled;
        }
        state[0] = even;
        state[1] = odd;
        coins->words[i] = (mx_u64s)heads & low;
        coins->words[i + 1] = (mx_u64s)heads >> 32;
    }
#else
    for (int lane = 0; lane < g->count; lane++) {
        mx_pcg stream = {g->state.of[lane], g->increment.of[lane]};
        coins->of[lane] = mx_toss(probability, &stream);
        g->state.of[lane] = stream.state;
    }
#endif
}

/* The steps of one window, made on the ring itself. */
static void replay(const engine *work, group *g, int lane, int steps, bool leftwards) {
    uint8_t *ring = ring_of(work, g, lane);
    int32_t here = g->pointer[lane], way = leftwards ? 1 : -1, wall = work->chain.sites;
    for (int coin = g->spent; coin < g->spent + steps; coin++) {
        int32_t ahead = mx_wrap(here + way, work->span);
        bool hop = !is_set(ring, ahead);
        flip(ring, here, hop);
        flip(ring, ahead, hop);
        g->hops[lane] += hop;
        g->left_hops[lane] += hop && way > 0;
        if (ahead == wall)
            way = -way;
        else
            here = ahead;
        if (g->windows.pullbacks.of[lane] >> coin & 1) {
            int32_t previous = here;
            do
                previous = mx_wrap(previous - way, work->span);
            while (!is_set(ring, previous));
            if (previous == wall)
                way = -way;
            else
                here = previous;
        }
        way = g->windows.reversals.of[lane] >> coin & 1 ? -way : way;
    }
    g->pointer[lane] = here;
    g->windows.leftwards.of[lane] = way > 0;
}

/* A window starts on a whole byte. One that passes the end of the ring goes on from bit 0. */
MX_INLINE void step_through_windows(const engine *work, group *g, int steps, bool two_way) {
    mx_windows *w = &g->windows;
    const int32_t span = work->span, margin = work->margin, count = g->count;
    const size_t ring_bytes = work->ring_bytes;
    uint32_t starts[MX_GROUP];
    uint8_t *ring = g->rings;
    for (int lane = 0; lane < count; lane++, ring += ring_bytes) {
        int32_t lowest = g->pointer[lane] - margin;
        uint32_t start = lowest < 0 ? lowest + span : lowest;
        w->active.of[lane] = 1ull << (margin + start % 8);
        starts[lane] = start -= start % 8;
        uint32_t last = MX_MIN(span - 1 - start, 63);
        w->occupied.of[lane] = read_word(ring + start / 8) | read_word(ring) << 1 << last;
        if (two_way)
            w->wall.of[lane] = (uint64_t)(work->chain.walls && span - start <= 64) << last;
    }
    mx_group_words before = w->occupied, leftwards = w->leftwards;
    w->hops = w->left_hops = (mx_group_words){0};
    mx_step_windows(w, g->spent, steps, span, two_way, false);
    ring = g->rings;
    for (int lane = 0; lane < count; lane++, ring += ring_bytes) {
        if (__builtin_expect(w->visited.of[lane] & MX_WINDOW_EDGES || !w->active.of[lane], 0)) {
            replay(work, g, lane, steps, leftwards.of[lane]);
            continue;
        }
        uint32_t start = starts[lane], last = MX_MIN(span - 1 - start, 63);
        uint64_t change = w->occupied.of[lane] ^ before.of[lane], past_end = change >> 1 >> last;
        flip_word(ring, past_end);
        flip_word(ring + start / 8, change ^ past_end << 1 << last);
        int32_t pointer = (int32_t)start + __builtin_ctzll(w->active.of[lane]);
        g->pointer[lane] = pointer < span ? pointer : pointer - span;
        g->hops[lane] += (int64_t)w->hops.of[lane];
        if (two_way)
            g->left_hops[lane] += (int64_t)w->left_hops.of[lane];
    }
}

static bool is_whole(const engine *work) {
    return work->span <= 64;
}

static void advance(const engine *work, group *g, int64_t left) {
    bool two_way = work->chain.directions == 2;
    for (int steps; left > 0; left -= steps, g->spent += steps) {
        if (g->spent == MX_COINS) {
            toss(g, work->chain.alpha_digits, &g->windows.pullbacks);
            if (work->chain.reversal_digits)
                toss(g, work->chain.reversal_digits, &g->windows.reversals);
            g->spent = 0;
        }
        steps = (int)MX_MIN(left, MX_MIN(work->steps, MX_COINS - g->spent));
        if (is_whole(work) && two_way)
            mx_step_windows(&g->windows, g->spent, steps, work->span, true, true);
        else if (is_whole(work))
            mx_step_windows(&g->windows, g->spent, steps, work->span, false, true);
        else if (two_way)
            step_through_windows(work, g, steps, true);
        else
            step_through_windows(work, g, steps, false);
    }
}

/* The phases of `count` nibbles of a word. */
MX_INLINE mx_phase word_phase(const mx_phase *nibbles, uint64_t word, int count) {
    mx_phase sum = {0};
    MX_UNROLL for (int n = 0; n < count; n++) sum += nibbles[16 * n + (word >> 4 * n & 15)];
    return sum;
}

static void sum_phases(const engine *work, const group *g, mx_phase *sums) {
    if (is_whole(work)) {
        for (int lane = 0; lane < g->count; lane++) {
            uint64_t word = g->windows.occupied.of[lane];
            sums[lane] = work->span <= 16   ? word_phase(work->nibbles, word, 4)
                         : work->span <= 32 ? word_phase(work->nibbles, word, 8)
                                            : word_phase(work->nibbles, word, 16);
        }
        return;
    }
    memset(sums, 0, g->count * sizeof *sums);
    /* All the chains use one word's tables while those are in the cache. */
    for (int32_t bit = 0; bit < work->chain.sites; bit += 64)
        for (int lane = 0; lane < g->count; lane++)
            sums[lane] += word_phase(work->nibbles + 4 * bit,
                                     read_word(ring_of(work, g, lane) + bit / 8), 16);
}

static void draw_group(const engine *work, group *g, mx_exclusion_run run) {
    const mx_exclusion chain = work->chain;
    mx_phase sums[MX_TILE * MX_GROUP];
    for (int64_t draw = 0; draw < run.draws; draw++) {
        advance(work, g, run.stride);
        sum_phases(work, g, sums + draw % MX_TILE * g->count);
        mx_exclusion_record(&chain, &run, g->first, g->count, draw, sums);
    }
}

static void run_groups(void *opened, mx_exclusion_run run) {
    const engine *work = opened;
    for (group *g = work->groups; g < work->groups + work->group_count; g++) {
        if (run.values)
            draw_group(work, g, run);
        else
            advance(work, g, run.stride * run.draws);
    }
}

static void load_lane(const engine *work, group *g, int lane) {
    const mx_exclusion *chain = &work->chain;
    const mx_exclusion_state *state = mx_chain_state(work->chains, g->first + lane);
    uint8_t *ring = ring_of(work, g, lane);
    memset(ring, 0, work->ring_bytes);
    flip(ring, chain->sites, chain->walls);
    g->hops[lane] = g->left_hops[lane] = g->site_sum[lane] = g->leftmost[lane] = 0;
    for (int32_t i = 0; i < chain->particles; i++) {
        flip(ring, chain->sites - 1 - state->site[i], true);
        g->site_sum[lane] += state->site[i];
        if (state->site[i] < state->site[g->leftmost[lane]])
            g->leftmost[lane] = i;
    }
    g->pointer[lane] = chain->sites - 1 - state->site[state->lifting.pointer];
    g->spent = MX_COINS - state->lifting.coins;
    g->state.of[lane] = work->chains->streams[g->first + lane].state;
    g->increment.of[lane] = work->chains->streams[g->first + lane].increment;

    mx_windows *w = &g->windows;
    w->leftwards.of[lane] = state->lifting.direction < 0;
    w->pullbacks.of[lane] = (uint64_t)state->lifting.pullbacks << g->spent;
    w->reversals.of[lane] = (uint64_t)state->lifting.reversals << g->spent;
    if (is_whole(work)) {
        w->occupied.of[lane] = read_word(ring);
        w->active.of[lane] = 1ull << g->pointer[lane];
        w->wall.of[lane] = (uint64_t)chain->walls << (work->span - 1);
        w->hops.of[lane] = w->left_hops.of[lane] = 0;
    }
}

static void store_lane(const engine *work, group *g, int lane) {
    const mx_exclusion *chain = &work->chain;
    mx_exclusion_state *state = mx_chain_state(work->chains, g->first + lane);
    const mx_windows *w = &g->windows;
    uint8_t *ring = ring_of(work, g, lane);
    if (is_whole(work)) {
        flip_word(ring, read_word(ring) ^ w->occupied.of[lane]);
        g->pointer[lane] = __builtin_ctzll(w->active.of[lane]);
        g->hops[lane] = (int64_t)w->hops.of[lane];
        g->left_hops[lane] = (int64_t)w->left_hops.of[lane];
    }
    /* Each particle that crossed the seam to the right lowered the sum of sites by a turn, and
       became the leftmost. */
    int64_t excess = g->site_sum[lane] + g->hops[lane] - 2 * g->left_hops[lane];
    for (int32_t site = 0; site < chain->sites; site++)
        excess -= is_set(ring, chain->sites - 1 - site) * site;
    int64_t crossings = excess / chain->sites % chain->particles;
    int32_t label = mx_wrap(g->leftmost[lane] - (int32_t)crossings, chain->particles);
    for (int32_t site = 0, placed = 0; placed < chain->particles; site++) {
        int32_t bit = chain->sites - 1 - site;
        state->site[label] = site;
        if (bit == g->pointer[lane])
            state->lifting.pointer = label;
        placed += is_set(ring, bit);
        label = mx_wrap(label + is_set(ring, bit), chain->particles);
    }
    state->lifting.direction = w->leftwards.of[lane] ? -1 : 1;
    state->lifting.pullbacks = (uint32_t)(w->pullbacks.of[lane] >> g->spent);
    state->lifting.reversals = (uint32_t)(w->reversals.of[lane] >> g->spent);
    state->lifting.coins = MX_COINS - g->spent;
    work->chains->streams[g->first + lane].state = g->state.of[lane];
    work->chains->counters[g->first + lane] += g->hops[lane];
}

static void load(void *opened) {
    const engine *work = opened;
    for (int c = 0; c < work->chains->count; c++)
        load_lane(work, &work->groups[c / MX_GROUP], c % MX_GROUP);
}

static void store(void *opened) {
    const engine *work = opened;
    for (int c = 0; c < work->chains->count; c++)
        store_lane(work, &work->groups[c / MX_GROUP], c % MX_GROUP);
    load(opened);
}

/* Gives a window as many steps as the pointer will rarely leave it in, or returns false if that is
   too few. Each step takes the pointer one site on, and a pullback takes it back by a geometric
   spacing of mean 1/density. These choices affect only the speed. */
static bool fit_windows(engine *work) {
    const mx_exclusion *chain = &work->chain;
    work->steps = MX_COINS;
    if (is_whole(work))
        return true;
    double density = (double)chain->particles / chain->sites, pull = chain->alpha / density;
    double drift = 1 - pull, variance = pull * ((2 - density) / density - pull);
    for (; work->steps >= 8; work->steps /= 2) {
        /* The shortest window may fail more often, as the only other way is much slower. */
        double spread = (work->steps > 8 ? 3.6 : 2.6) * sqrt(MX_MAX(variance, 0) * work->steps);
        double forwards = MX_MIN(work->steps + 1, MX_MAX(spread + drift * work->steps, 4));
        double backwards = MX_MAX(spread - drift * work->steps, 4);
        if (chain->directions == 2)
            forwards = backwards = MX_MAX(forwards - 4, 0.75 * backwards);
        double slack = 56 - forwards - backwards; /* up to 7 bits are lost to alignment */
        work->margin = (int)(forwards + slack / (chain->directions == 2 ? 2 : 4));
        if (slack >= 0)
            return true;
    }
    return false;
}

static mx_phase *tabulate_nibbles(const mx_exclusion *chain, mx_pool *pool) {
    mx_phase *nibbles = mx_new(pool, mx_phase, 4 * ((size_t)chain->sites + 63));
    for (int32_t bit = 0; bit < chain->sites; bit++)
        for (int nibble = 0; nibble < 16; nibble++)
            if (nibble >> bit % 4 & 1)
                nibbles[bit / 4 * 16 + nibble] += chain->phases[chain->sites - 1 - bit];
    return nibbles;
}

static void *open_engine(const mx_exclusion *chain, mx_chains *chains, int64_t *shortest,
                         mx_pool *pool) {
    engine work = {.chain = *chain,
                   .chains = chains,
                   .span = chain->sites + chain->walls,
                   .ring_bytes = (size_t)chain->sites / 64 * 8 + 16,
                   .group_count = (chains->count + MX_GROUP - 1) / MX_GROUP};
    /* Without lanes it is faster to skip the calm steps in place. */
    bool mostly_calm = chain->calm > (chain->directions == 2 ? 0.7 : 0.85);
    if ((MX_WORDS_WIDE == 1 && mostly_calm) || !fit_windows(&work))
        return NULL;
    work.nibbles = tabulate_nibbles(chain, pool);
    work.groups = mx_new(pool, group, work.group_count);
    for (int i = 0; i < work.group_count; i++) {
        group *g = &work.groups[i];
        g->first = i * MX_GROUP;
        g->count = MX_MIN(MX_GROUP, chains->count - g->first);
        g->rings = mx_alloc(pool, g->count, work.ring_bytes);
        /* Idle lanes are stepped too, and need a particle and a stream that ends a toss. */
        for (int lane = g->count; lane < MX_GROUP; lane++)
            g->windows.occupied.of[lane] = g->windows.active.of[lane] = g->increment.of[lane] = 1;
    }
    *shortest = is_whole(&work) ? 1 : 3 + chain->sites / 100;
    return mx_copy(pool, &work, sizeof work);
}

const mx_exclusion_engine MX_ISA_NAME(mx_exclusion_bits) = {open_engine, load, store, run_groups};
