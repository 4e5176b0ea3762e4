/* The spectrum of a sample, gathered from its sectors or its formula, and the gaps that follow. */
#ifndef MX_EXACT_SPECTRA_H
#define MX_EXACT_SPECTRA_H

#include "tasks/exact/items.h"

typedef struct {
    mx_flag flag;         /* ok, unfinished or unresolved */
    mx_coverage coverage; /* the least among the sectors */
    size_t count;
    mx_eigenvalue *values; /* without the 1, and with only one of two conjugate sectors */
    const int64_t *sectors;
    /* For each mx_ordering. The key is NaN while a sector may hide a larger one. */
    mx_edge edges[2];
    uint64_t by_real_part[MX_SECTOR_ITEMS / 64]; /* the items whose sectors may */
} mx_spectra;

/* With `details`, it also reads the sectors that were solved again by real part. */
mx_spectra mx_spectra_read(const mx_reader *reader, bool details, mx_pool *pool);

/* The member of MX_DETAILS that solves an item's sectors again. */
static inline int64_t mx_real_part_member(const mx_scope *scope, int item) {
    return MX_CORRELATIONS + scope->point->traits.observable_count + item;
}

#endif
