/* mx_labels_measure for a vector of points, and the conversions that orbit kernels share. */
#ifndef MX_LABELS_LANES_H
#define MX_LABELS_LANES_H

#include "base/lanes.h"
#include "partitions/labels.h"

enum { MX_DOUBLES = MX_LANES / 2 };

MX_INLINE mx_f64s mx_spread(double value) {
    return (mx_f64s){0} + value;
}

/* Whole numbers below 2^52. */
MX_INLINE mx_f64s mx_whole_to_real(mx_u64s whole) {
    return (mx_f64s)(whole | 0x4330000000000000) - 0x1p52;
}

typedef struct {
    mx_f64s energy, cell, coarse_cell;
} mx_labelled;

MX_INLINE mx_labelled mx_label_lanes(const mx_labels *labels, mx_f64s key, mx_i64s copy) {
    mx_i64s cell = {0};
    mx_f64s energy = mx_spread(labels->energies[0]);
    if (labels->count <= 4 * MX_DOUBLES) {
        for (int i = 1; i < labels->count; i++) {
            mx_i64s past = key >= labels->ends[i - 1];
            cell -= past;
            energy = mx_select(past, mx_spread(labels->energies[i]), energy);
        }
    } else {
        MX_UNROLL for (int lane = 0; lane < MX_DOUBLES; lane++) {
            int found = mx_labels_find(labels, key[lane]);
            cell[lane] = found;
            energy[lane] = labels->energies[found];
        }
    }
    mx_f64s copies = mx_whole_to_real((mx_u64s)copy), within = mx_whole_to_real((mx_u64s)cell);
    mx_f64s strip = mx_select(within >= (double)labels->first_strip, mx_spread(1), mx_spread(0));
    return (mx_labelled){energy, copies * (double)labels->count + within,
                         copies * (double)MX_MOST_STRIPS + strip};
}

#endif
