/* Consecutive draws of one stream in vector lanes, with no state but the stream's own. After n
   draws that state is a_n state + c_n increment, and a_n and c_n are the same for every stream. */
#ifndef MX_SK_DRAWS_H
#define MX_SK_DRAWS_H

#include "base/lanes_pcg.h"

/* Lane l of the k-th vector holds draw `first` + `stride` (k MX_LANES + l). */
typedef struct {
    mx_u64s a[2], c[2];
    uint64_t leap_a, leap_c;
} mx_sk_spread;

enum { MX_SK_LONGEST_JUMP = 128 };

typedef struct {
    uint64_t a[MX_SK_LONGEST_JUMP + 1], c[MX_SK_LONGEST_JUMP + 1];
    mx_sk_spread every, even, odd; /* of the draws */
} mx_sk_jumps;

static inline mx_sk_spread mx_sk_spread_of(const mx_sk_jumps *jumps, int first, int stride) {
    mx_sk_spread spread = {.leap_a = jumps->a[stride * MX_LANES],
                           .leap_c = jumps->c[stride * MX_LANES]};
    for (int l = 0; l < MX_LANES; l++) {
        spread.a[l % 2][l / 2] = jumps->a[first + stride * l];
        spread.c[l % 2][l / 2] = jumps->c[first + stride * l];
    }
    return spread;
}

static inline void mx_sk_jumps_fill(mx_sk_jumps *jumps) {
    jumps->a[0] = 1;
    jumps->c[0] = 0;
    for (int n = 0; n < MX_SK_LONGEST_JUMP; n++) {
        jumps->a[n + 1] = jumps->a[n] * MX_PCG_MULTIPLIER;
        jumps->c[n + 1] = jumps->c[n] * MX_PCG_MULTIPLIER + 1;
    }
    jumps->every = mx_sk_spread_of(jumps, 0, 1);
    jumps->even = mx_sk_spread_of(jumps, 0, 2);
    jumps->odd = mx_sk_spread_of(jumps, 1, 2);
}

/* Fills whole vectors with at least `count` draws, and leaves the stream where it is. */
MX_INLINE void mx_sk_peek(const mx_sk_spread *spread, mx_pcg stream, int count, mx_u32s *draws) {
    mx_pcg_lanes lanes = {.multiplier = (mx_u64s){0} + spread->leap_a};
    MX_UNROLL for (int half = 0; half < 2; half++) {
        lanes.state[half] = spread->a[half] * stream.state + spread->c[half] * stream.increment;
        lanes.increment[half] = (mx_u64s){0} + spread->leap_c * stream.increment;
    }
    for (int v = 0; v * MX_LANES < count; v++)
        draws[v] = mx_pcg_lanes_next(&lanes);
}

MX_INLINE void mx_sk_jump(const mx_sk_jumps *jumps, mx_pcg *stream, int draws) {
    stream->state = jumps->a[draws] * stream->state + jumps->c[draws] * stream->increment;
}

#endif
