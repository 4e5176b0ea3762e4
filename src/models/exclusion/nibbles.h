/* Measures lattices that are held as bits, four at a time. Bit b is site sites - 1 - b. */
#ifndef MX_EXCLUSION_NIBBLES_H
#define MX_EXCLUSION_NIBBLES_H

#include "base/lanes.h"
#include "models/exclusion/engine.h"

#include <string.h>

/* For each value of four bits, the sum of their phases. Bits past the last site add nothing. */
typedef struct {
    mx_phase of[16];
} mx_nibble;

static inline const mx_nibble *mx_tabulate_nibbles(const mx_exclusion *chain, mx_pool *pool) {
    mx_nibble *nibbles = mx_new(pool, mx_nibble, ((size_t)chain->sites + 63) / 64 * 16);
    for (int32_t bit = 0; bit < chain->sites; bit++) {
        mx_phase *of = nibbles[bit / 4].of, phase = chain->phases[chain->sites - 1 - bit];
        for (int lower = 0, own = 1 << bit % 4; lower < own; lower++)
            for (int value = own + lower; value < 16; value += 2 * own)
                of[value] += phase;
    }
    return nibbles;
}

/* The phases of the first `count` nibbles of a word. */
MX_INLINE mx_phase mx_word_phase(const mx_nibble *nibbles, uint64_t word, int count) {
    mx_phase sum = {0};
    MX_UNROLL for (int n = 0; n < count; n++) sum += nibbles[n].of[word >> 4 * n & 15];
    return sum;
}

/* Values are written by tiles of this many draws, in whole cache lines. */
enum { MX_TILE = 16 };

#if MX_LANES == 16
/* A table of 16 real or imaginary parts fills two vectors, so one permutation looks up 8 draws. */
MX_INLINE void mx_observe_words(const mx_exclusion *chain, const mx_nibble *nibbles,
                                const mx_exclusion_run *run, const uint64_t *words, int group,
                                int count, int draws, double *values) {
    const __m512i reals = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), imaginaries = reals + 1;
    __m512i tables[16][2][2];
    int used = (chain->sites + 3) / 4;
    for (int n = 0; n < used; n++)
        for (int half = 0; half < 2; half++) {
            const __m512i *pairs = (const __m512i *)nibbles[n].of + 2 * half;
            tables[n][0][half] = _mm512_permutex2var_epi64(pairs[0], reals, pairs[1]);
            tables[n][1][half] = _mm512_permutex2var_epi64(pairs[0], imaginaries, pairs[1]);
        }
    for (int c = 0; c < count; c++, values += run->pitch) {
        mx_u64s bits[2], sums[2][2] = {0};
        MX_UNROLL for (int v = 0; v < 2; v++) {
            mx_u64s column = {0};
            MX_UNROLL for (int k = 0; k < 8; k++) column[k] = words[(8 * v + k) * group + c];
            bits[v] = column;
        }
        for (int n = 0; n < used; n++)
            MX_UNROLL for (int v = 0; v < 2; v++) {
                MX_UNROLL for (int part = 0; part < 2; part++) sums[v][part] +=
                    (mx_u64s)_mm512_permutex2var_epi64(tables[n][part][0], (__m512i)bits[v],
                                                       tables[n][part][1]);
                bits[v] >>= 4;
            }
        MX_UNROLL for (int v = 0; v < 2; v++) {
            __m512d real = _mm512_cvtepi64_pd((__m512i)sums[v][0]) * chain->phase_unit;
            __m512d imaginary = _mm512_cvtepi64_pd((__m512i)sums[v][1]) * chain->phase_unit;
            __m512d factor = real * real + imaginary * imaginary;
            if (chain->constant_factor >= 0)
                factor = _mm512_set1_pd(chain->constant_factor);
            __mmask8 wanted = ((1u << draws) - 1) >> 8 * v;
            _mm512_mask_storeu_pd(values + 8 * v, wanted, factor);
            _mm512_mask_storeu_pd(values + run->apart + 8 * v, wanted, real);
        }
    }
}
#else
MX_INLINE void mx_observe_words(const mx_exclusion *chain, const mx_nibble *nibbles,
                                const mx_exclusion_run *run, const uint64_t *words, int group,
                                int count, int draws, double *values) {
    for (int c = 0; c < count; c++, values += run->pitch)
        for (int k = 0; k < draws; k++) {
            uint64_t word = words[k * group + c];
            mx_phase sum = chain->sites <= 16   ? mx_word_phase(nibbles, word, 4)
                           : chain->sites <= 40 ? mx_word_phase(nibbles, word, 10)
                                                : mx_word_phase(nibbles, word, 16);
            mx_exclusion_observe(chain, sum, values + k, run->apart);
        }
}
#endif

/* For up to 64 sites. Call after each draw of the `count` chains from `first` on, with their bits
   in words[draw % MX_TILE][chain - first], whose rows have the length `group`. */
MX_INLINE void mx_record_words(const mx_exclusion *chain, const mx_nibble *nibbles,
                               const mx_exclusion_run *run, const uint64_t *words, int group,
                               int first, int count, int64_t draw) {
    int filled = (int)(draw % MX_TILE) + 1;
    if (filled == MX_TILE || draw + 1 == run->draws)
        mx_observe_words(chain, nibbles, run, words, group, count, filled,
                         run->values + first * run->pitch + (draw + 1 - filled));
}

#endif
