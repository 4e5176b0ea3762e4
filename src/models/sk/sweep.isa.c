/* Sequential sweeps with cached fields. The fields of 32 sites sit in registers, where one vector
   comparison finds the next flip. The other fields catch up in one pass after those 32 steps, from
   rows that stay in cache for the other replicas. */
#include "models/sk/draws.h"
#include "models/sk/fields.h"
#include "models/sk/kernel.h"
#include "models/sk/threshold.h"

enum { VECTORS = MX_SK_WORD_VECTORS, WORDS_AHEAD = 4 };

typedef struct {
    mx_sk_jumps jumps;
    mx_sk_replicas *replicas;
    int32_t *fields;
} engine;

/* What chance has decided for the coming sites of a replica. */
typedef struct {
    mx_u32s draws[WORDS_AHEAD * VECTORS];
    mx_i32s thresholds[WORDS_AHEAD * VECTORS];
} luck;

static void *open_engine(mx_sk_replicas *replicas, mx_pool *pool) {
    engine *work = mx_new(pool, engine, 1);
    mx_sk_jumps_fill(&work->jumps);
    work->replicas = replicas;
    work->fields = MX_ISA_NAME(mx_sk_fields_new)(replicas, pool);
    return work;
}

static void draw_luck(const engine *work, int replica, int sites, luck *ahead) {
    const mx_sk_replicas *replicas = work->replicas;
    mx_sk_heat heat = replicas->heats[replicas->rung[replica]];
    int vectors = (sites + 31) / 32 * VECTORS;
    mx_sk_peek(&work->jumps.every, replicas->streams[replica], vectors * MX_LANES, ahead->draws);
    mx_sk_jump(&work->jumps, &replicas->streams[replica], sites);
    mx_sk_thresholds(ahead->draws, vectors, replicas->share, (mx_f32s){0} + heat.temperature,
                     (mx_u32s){0} + heat.tossed, ahead->thresholds);
}

/* Bit l is set where lane l flips. For s = -1, s h <= t is the same as ~h <= t - 1. */
MX_INLINE uint32_t ready_bits(mx_i32s field, mx_i32s down, mx_i32s bound, mx_i32s forbidden) {
#if MX_LANES == 16
    return _mm512_mask_cmplt_epi32_mask(
        _mm512_cmpneq_epi32_mask((__m512i)field, (__m512i)forbidden), (__m512i)(field ^ down),
        (__m512i)bound);
#else
    return mx_less_bits(((field ^ down) < bound) & (field != forbidden), (mx_i32s){0});
#endif
}

static void sweep_word(const engine *work, int replica, int first, const mx_u32s *draws,
                       const mx_i32s *thresholds) {
    const mx_sk_replicas *replicas = work->replicas;
    const mx_sk *sk = replicas->sk;
    int32_t *fields = work->fields + replica * sk->pitch;
    uint32_t *word = mx_sk_word(replicas, replica, first), spins = *word, flipped = 0;
    mx_i32s field[VECTORS], down[VECTORS], bound[VECTORS], forbidden[VECTORS], seen[VECTORS];
    mx_u32s bit;
    MX_UNROLL for (int l = 0; l < MX_LANES; l++) bit[l] = 1u << l;
    MX_UNROLL for (int v = 0; v < VECTORS; v++) {
        field[v] = ((mx_i32s *)(fields + first))[v];
        down[v] = (bit & spins >> v * MX_LANES) != 0;
        bound[v] = thresholds[v] + down[v] + 1;
        forbidden[v] = mx_sk_forbidden_field(draws[v]);
    }
    mx_sk_flip flips[32];
    int count = 0;
    int64_t energy = 0;
    for (uint32_t ahead = UINT32_MAX >> MX_MAX(first + 32 - sk->spins, 0);;) {
        uint32_t ready = 0;
        MX_UNROLL for (int v = 0; v < VECTORS; v++) ready |=
            ready_bits(field[v], down[v], bound[v], forbidden[v]) << v * MX_LANES;
        ready &= ahead;
        if (!ready)
            break;
        int i = __builtin_ctz(ready);
        ahead &= ready ^ -ready;
        flipped |= ready & -ready;
        mx_sk_flip flip = {(const mx_i32s *)mx_sk_row(sk, first + i),
                           (int)(spins >> i & 1) * 4 - 2};
        MX_UNROLL for (int v = 0; v < VECTORS; v++) {
            seen[v] = field[v];
            field[v] += (mx_i32s)mx_sk_times(flip.row[first / MX_LANES + v], flip.change);
        }
        energy -= (int64_t)flip.change * ((const int32_t *)seen)[i];
        flips[count++] = flip;
    }
    if (!count)
        return;
    *word = spins ^ flipped;
    replicas->energy[replica] += energy;
    replicas->moves[replica] += count;
    MX_ISA_NAME(mx_sk_fields_add)(fields, replicas->words, flips, count);
}

static void advance(void *work_, int64_t steps) {
    const engine *work = work_;
    int spins = work->replicas->sk->spins;
    for (; steps > 0; steps -= spins)
        for (int first = 0; first < spins; first += 32 * WORDS_AHEAD)
            for (int replica = 0; replica < work->replicas->count; replica++) {
                luck ahead;
                int sites = MX_MIN(spins - first, 32 * WORDS_AHEAD);
                draw_luck(work, replica, sites, &ahead);
                for (int w = 0; 32 * w < sites; w++)
                    sweep_word(work, replica, first + 32 * w, ahead.draws + w * VECTORS,
                               ahead.thresholds + w * VECTORS);
            }
}

const mx_sk_engine MX_ISA_NAME(mx_sk_sweep_engine) = {.open = open_engine, .advance = advance};
