/* Sequential sweeps with a replica in each lane, and no cached fields. A vector holds the sums of
   every subset of a few couplings, so one permutation by the lanes' spin bits and one addition give
   those spins' share of the field in every lane. */
#include "base/lanes_pcg.h"
#include "models/sk/fields.h"
#include "models/sk/kernel.h"
#include "models/sk/threshold.h"

#if MX_LANES > 4

enum {
    BITS = MX_LANES == 16 ? 4 : 3,        /* spins in a table */
    WORD_TABLES = (32 + BITS - 1) / BITS, /* the last may reach past the word, for bits never set */
    AHEAD = 16,
    MOST_VECTORS = 4, /* of replicas, that share each table */
    MOST_SITES = 4    /* whose fields are summed together */
};

typedef struct {
    mx_sk_replicas *replicas;
    mx_pcg_lanes *streams;
    int32_t *aligned; /* each site's field with every spin up */
    int tables;       /* in a row */
    mx_i32s *stored;  /* [site / MOST_SITES][table][site % MOST_SITES], if they fit in cache */
} engine;

/* What one vector of replicas carries through its sweeps. A sum of costs outgrows 32 bits, so it is
   kept modulo 2^32 and also roughly, without the low 16 bits of each term. */
typedef struct {
    mx_f32s temperature;
    mx_u32s tossed, costs;
    mx_i32s rough_costs, flips;
    mx_u32s draws[AHEAD];
    mx_i32s thresholds[AHEAD];
} lanes;

MX_INLINE mx_i32s subset_sums(const int32_t *couplings) {
#if MX_LANES == 16
    __m512i sums = _mm512_maskz_set1_epi32(0xaaaa, couplings[0]);
    sums = _mm512_mask_add_epi32(sums, 0xcccc, sums, _mm512_set1_epi32(couplings[1]));
    sums = _mm512_mask_add_epi32(sums, 0xf0f0, sums, _mm512_set1_epi32(couplings[2]));
    return (mx_i32s)_mm512_mask_add_epi32(sums, 0xff00, sums, _mm512_set1_epi32(couplings[3]));
#else
    return (couplings[0] & (mx_i32s){0, -1, 0, -1, 0, -1, 0, -1}) +
           (couplings[1] & (mx_i32s){0, 0, -1, -1, 0, 0, -1, -1}) +
           (couplings[2] & (mx_i32s){0, 0, 0, 0, -1, -1, -1, -1});
#endif
}

/* Only the low BITS bits of an index count. */
MX_INLINE mx_i32s look_up(mx_i32s table, mx_u32s index) {
#if MX_LANES == 16
    return (mx_i32s)_mm512_permutexvar_epi32((__m512i)index, (__m512i)table);
#else
    return (mx_i32s)_mm256_permutevar8x32_epi32((__m256i)table, (__m256i)index);
#endif
}

/* Keeps a value in a register, where GCC would load it again or regroup the sums and spill them. */
#define PIN(vector) __asm__("" : "+v"(vector))

/* sums[q][v] becomes the sum of J over the down spins, for site `first` + q and vector v. */
MX_INLINE void sum_down_spins(const engine *work, const uint32_t *down, int first, int sites,
                              int vectors, bool stored, mx_i32s sums[MOST_SITES][MOST_VECTORS]) {
    const mx_sk *sk = work->replicas->sk;
    const int32_t *row = mx_sk_row(sk, first);
    const mx_i32s *next = NULL;
    if (stored)
        next = work->stored + (size_t)(first / MOST_SITES * MOST_SITES) * work->tables +
               first % MOST_SITES;
    size_t pitch = sk->pitch, down_pitch = work->replicas->pitch;
    for (int left = work->tables; left > 0; left -= WORD_TABLES, down += down_pitch, row += 32) {
        mx_u32s bits[MOST_VECTORS];
        MX_UNROLL for (int v = 0; v < vectors; v++) bits[v] = ((const mx_u32s *)down)[v];
        const int32_t *end = row + BITS * MX_MIN(left, WORD_TABLES);
        for (const int32_t *couplings = row; couplings < end; couplings += BITS) {
            MX_UNROLL for (int q = 0; q < sites; q++) {
                mx_i32s table = stored ? next[q] : subset_sums(couplings + q * pitch);
                PIN(table);
                MX_UNROLL for (int v = 0; v < vectors; v++) {
                    mx_i32s sum = sums[q][v] + look_up(table, bits[v]);
                    PIN(sum);
                    sums[q][v] = sum;
                }
            }
            MX_UNROLL for (int v = 0; v < vectors; v++) bits[v] >>= BITS;
            if (stored)
                next += MOST_SITES;
        }
    }
}

/* The draws and thresholds of the next `sites` steps. Any beyond the last spin never flip. */
static void draw_luck(mx_pcg_lanes *stream, float share, int sites, lanes *vector) {
    mx_pcg_lanes local = *stream;
    for (int q = 0; q < sites; q++)
        vector->draws[q] = mx_pcg_lanes_next(&local);
    stream->state[0] = local.state[0];
    stream->state[1] = local.state[1];
    mx_sk_thresholds(vector->draws, sites, share, vector->temperature, vector->tossed,
                     vector->thresholds);
    for (int q = sites; q % MOST_SITES; q++)
        vector->thresholds[q] = (mx_i32s){0} + INT32_MIN;
}

/* The steps at `sites` consecutive sites, for `vectors` vectors of replicas from `vector` on. */
MX_INLINE void step_sites(const engine *work, int vector, lanes *group, int first, int sites,
                          int vectors, bool stored) {
    const mx_sk_replicas *replicas = work->replicas;
    const mx_sk *sk = replicas->sk;
    mx_i32s sums[MOST_SITES][MOST_VECTORS];
    MX_UNROLL for (int q = 0; q < sites; q++) {
        MX_UNROLL for (int v = 0; v < vectors; v++) sums[q][v] = (mx_i32s){0};
    }
    sum_down_spins(work, replicas->down + vector * MX_LANES, first, sites, vectors, stored, sums);
    mx_u32s *words = (mx_u32s *)mx_sk_word(replicas, vector * MX_LANES, first);
    const int32_t *nearby = mx_sk_row(sk, first) + first, *aligned = work->aligned + first;
    size_t pitch = sk->pitch;
    unsigned offset = first % 32u, ahead = first % (unsigned)AHEAD;
    mx_u32s bit = (mx_u32s){0} + (1u << offset);
    MX_UNROLL for (int q = 0; q < sites; q++, bit += bit) {
        MX_UNROLL for (int v = 0; v < vectors; v++) {
            lanes *own = &group[v];
            mx_i32s down = (words[v] & bit) != 0;
            mx_i32s field = aligned[q] - sums[q][v] - sums[q][v], cost = (field ^ down) - down;
            mx_i32s flip = (cost <= own->thresholds[ahead + q]) &
                           (field != mx_sk_forbidden_field(own->draws[ahead + q]));
            mx_i32s spin = flip & (down | 1);
            MX_UNROLL for (int later = q + 1; later < sites; later++) sums[later][v] +=
                spin * nearby[q * pitch + later];
            words[v] ^= (mx_u32s)flip & bit;
            own->costs += (mx_u32s)(cost & flip);
            own->rough_costs += (cost & flip) >> 16;
            own->flips -= flip;
        }
    }
}

static void gather_lanes(const mx_sk_replicas *replicas, int vector, lanes *gathered) {
    for (int l = 0; l < MX_LANES; l++) {
        mx_sk_heat heat = replicas->heats[replicas->rung[vector * MX_LANES + l]];
        gathered->temperature[l] = heat.temperature;
        gathered->tossed[l] = heat.tossed;
    }
    gathered->costs = (mx_u32s){0};
    gathered->rough_costs = gathered->flips = (mx_i32s){0};
}

static void add_tallies(const mx_sk_replicas *replicas, int vector, const lanes *tally) {
    mx_u32s rest = tally->costs - ((mx_u32s)tally->rough_costs << 16);
    int64_t *restrict energy = replicas->energy + vector * MX_LANES;
    uint64_t *restrict moves = replicas->moves + vector * MX_LANES;
    for (int l = 0; l < MX_LANES; l++) {
        energy[l] += 2 * ((int64_t)tally->rough_costs[l] * 65536 + rest[l]);
        moves[l] += tally->flips[l];
    }
}

MX_INLINE void sweep_group(const engine *work, int vector, int64_t sweeps, int vectors,
                           bool stored) {
    int spins = work->replicas->sk->spins;
    int sites = MX_LANES == 8 && vectors > 2 ? 2 : MOST_SITES; /* as the registers allow */
    lanes group[MOST_VECTORS];
    for (int v = 0; v < vectors; v++)
        gather_lanes(work->replicas, vector + v, &group[v]);
    for (int64_t sweep = 0; sweep < sweeps; sweep++)
        for (int first = 0; first < spins; first += sites) {
            for (int v = 0; first % AHEAD == 0 && v < vectors; v++)
                draw_luck(&work->streams[vector + v], work->replicas->share,
                          MX_MIN(spins - first, AHEAD), &group[v]);
            step_sites(work, vector, group, first, sites, vectors, stored);
        }
    for (int v = 0; v < vectors; v++)
        add_tallies(work->replicas, vector + v, &group[v]);
}

/* Compiles a sweep for each size of group. */
MX_INLINE void sweep_any_group(const engine *work, int vector, int64_t sweeps, int vectors,
                               bool stored) {
    if (vectors == 1)
        sweep_group(work, vector, sweeps, 1, stored);
    else if (vectors == 2)
        sweep_group(work, vector, sweeps, 2, stored);
    else if (vectors == 3)
        sweep_group(work, vector, sweeps, 3, stored);
    else
        sweep_group(work, vector, sweeps, 4, stored);
}

static int vectors_of(const mx_sk_replicas *replicas) {
    return (replicas->count + MX_LANES - 1) / MX_LANES;
}

static void advance(void *work_, int64_t steps) {
    const engine *work = work_;
    int spins = work->replicas->sk->spins, vectors = vectors_of(work->replicas);
    int64_t longest = MX_SK_MAX_SPINS / spins; /* so that the tallies cannot overflow */
    for (int64_t left = steps / spins; left > 0; left -= longest)
        for (int vector = 0; vector < vectors; vector += MOST_VECTORS) {
            if (work->stored)
                sweep_any_group(work, vector, MX_MIN(left, longest), vectors - vector, true);
            else
                sweep_any_group(work, vector, MX_MIN(left, longest), vectors - vector, false);
        }
}

static void sync_streams(void *work_) {
    const engine *work = work_;
    for (int r = 0; r < work->replicas->count; r++)
        work->replicas->streams[r].state =
            mx_pcg_lane_state(&work->streams[r / MX_LANES], r % MX_LANES);
}

static void store_tables(engine *work, int rows, mx_pool *pool) {
    mx_i32s *next = work->stored = mx_new(pool, mx_i32s, (size_t)rows * work->tables);
    for (int first = 0; first < rows; first += MOST_SITES)
        for (int t = 0; t < work->tables; t++)
            for (int q = 0; q < MOST_SITES; q++)
                *next++ = subset_sums(mx_sk_row(work->replicas->sk, first + q) +
                                      t / WORD_TABLES * 32 + t % WORD_TABLES * BITS);
}

static void *open_engine(mx_sk_replicas *replicas, mx_pool *pool) {
    const mx_sk *sk = replicas->sk;
    if (replicas->count < 4)
        return NULL;
    int rows = (sk->spins + MOST_SITES - 1) / MOST_SITES * MOST_SITES;
    engine *work = mx_new(pool, engine, 1);
    *work = (engine){.replicas = replicas,
                     .streams = mx_new(pool, mx_pcg_lanes, vectors_of(replicas)),
                     .aligned = mx_new(pool, int32_t, rows),
                     .tables = sk->spins / 32 * WORD_TABLES + (sk->spins % 32 + BITS - 1) / BITS};
    for (int r = 0; r < replicas->count; r += MX_LANES)
        work->streams[r / MX_LANES] = mx_pcg_across(replicas->streams + r, replicas->count - r);
    MX_ISA_NAME(mx_sk_fields_aligned)(sk, work->aligned);
    mx_pool scratch = {0};
    MX_ISA_NAME(mx_sk_fields_new)(replicas, &scratch);
    mx_pool_free(&scratch);
    if (sk->spins <= 256)
        store_tables(work, rows, pool);
    return work;
}

const mx_sk_engine MX_ISA_NAME(mx_sk_lookup_engine) = {open_engine, advance, sync_streams};

#else

const mx_sk_engine MX_ISA_NAME(mx_sk_lookup_engine) = {0};

#endif
