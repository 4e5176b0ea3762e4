/* Tells which cell of a partition a point is in. The strips of one copy are laid end to end, and a
   point's place on that line is its key. Cell i of copy k has the label k count + i. */
#ifndef MX_LABELS_H
#define MX_LABELS_H

#include "partitions/refinement.h"

typedef struct {
    const mx_geometry *geometry;
    int count;       /* cells in one copy */
    int first_strip; /* how many of them the first strip has */
    bool refined;    /* whether there are more cells than strips */
    const mx_span *spans;
    const double *measures, *energies; /* of every label; the same bits on every CPU */
    double offsets[MX_MOST_STRIPS];    /* key = t + offset */
    const double *ends;                /* the key at which each cell ends */
    const int *grid;                   /* the cell in which each slot of keys begins */
    int slots;
    double slots_per_length;
} mx_labels;

/* For a resolved refinement of at most MX_MOST_LABELS cells. */
mx_labels mx_labels_new(const mx_refinement *refinement, const mx_geometry *geometry,
                        mx_pool *pool);

static inline int mx_labels_slot(const mx_labels *labels, double key) {
    double slot = (key - labels->geometry->strips[0].low) * labels->slots_per_length;
    return (int)MX_MAX(0, MX_MIN(slot, labels->slots - 1));
}

/* The number of cells, short of the last, that end at or before the key. */
static inline int mx_labels_find(const mx_labels *labels, double key) {
    int slot = mx_labels_slot(labels, key), low = labels->grid[slot], high = labels->grid[slot + 1];
    while (high - low > 1) {
        int half = (low + high) / 2;
        if (labels->ends[half] <= key)
            low = half;
        else
            high = half;
    }
    return low + ((low < high) & (labels->ends[low] <= key));
}

/* Gives the values of `cell` and any `coarse_cell` at a point, and returns its effective energy. */
double mx_labels_measure(const mx_labels *labels, double key, int64_t copy, double *values);

/* The cells that a cell's image crosses, and the share of its width that goes to each. Returns how
   many there are; with NULL arrays it only counts them. For geometries with affine branches. */
int64_t mx_labels_row(const mx_labels *labels, int64_t cell, int64_t *targets, double *shares);

#endif
