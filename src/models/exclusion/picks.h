/* Consecutive picks of one chain, drawn in lanes. A pick is twice the particle, plus one for a
   backward hop. They are the numbers that mx_exclusion_choose draws one by one. */
#ifndef MX_EXCLUSION_PICKS_H
#define MX_EXCLUSION_PICKS_H

#include "base/lanes_pcg.h"

#include <stdbool.h>

enum { MX_MOST_PICKS = 256 };

typedef struct {
    uint32_t bound, least; /* a draw is rejected if draw * bound mod 2^32 is below `least` */
    /* k draws take the generator's state s to power[k] s + series[k] increment. */
    uint64_t power[MX_MOST_PICKS + 1], series[MX_MOST_PICKS + 1];
    mx_pcg_lanes first; /* those two for k = 0..MX_LANES - 1, as its state and increment */
} mx_picker;

static inline void mx_picker_fill(mx_picker *picker, int32_t particles) {
    picker->bound = 2 * (uint32_t)particles;
    picker->least = -picker->bound % picker->bound;
    picker->power[0] = 1;
    picker->series[0] = 0;
    for (int k = 0; k < MX_MOST_PICKS; k++) {
        picker->power[k + 1] = picker->power[k] * MX_PCG_MULTIPLIER;
        picker->series[k + 1] = picker->series[k] * MX_PCG_MULTIPLIER + 1;
    }
    for (int l = 0; l < MX_LANES; l++) {
        picker->first.state[l % 2][l / 2] = picker->power[l];
        picker->first.increment[l % 2][l / 2] = picker->series[l];
    }
}

typedef struct {
    mx_pcg_lanes lanes;
    uint32_t bound, least;
    mx_i32s rejected;
} mx_picks;

/* Four lanes generate no faster than scalar code. */
#define MX_PICKS_PAY (MX_LANES > 4)

MX_INLINE mx_picks mx_picks_begin(const mx_picker *picker, mx_pcg stream) {
    mx_picks picks = {.bound = picker->bound, .least = picker->least};
    picks.lanes.multiplier += picker->power[MX_LANES];
    MX_UNROLL for (int half = 0; half < 2; half++) {
        picks.lanes.state[half] = picker->first.state[half] * stream.state +
                                  picker->first.increment[half] * stream.increment;
        picks.lanes.increment[half] += picker->series[MX_LANES] * stream.increment;
    }
    return picks;
}

MX_INLINE mx_u32s mx_picks_next(mx_picks *picks) {
    mx_u32s draws = mx_pcg_lanes_next(&picks->lanes);
    picks->rejected |= draws * picks->bound < picks->least;
    return mx_multiply_high(draws, picks->bound);
}

/* Moves the stream past the first `count` picks. In the rare case that a draw had to be rejected it
   returns false instead: the picks are then void, and must be drawn one by one. */
MX_INLINE bool mx_picks_end(const mx_picker *picker, const mx_picks *picks, int count,
                            mx_pcg *stream) {
    if (mx_less_bits(picks->rejected, (mx_i32s){0}))
        return false;
    stream->state =
        picker->power[count] * stream->state + picker->series[count] * stream->increment;
    return true;
}

#endif
