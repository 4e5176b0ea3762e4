/* Functions of averages, with errors from the jackknife. */
#ifndef MX_SAMPLE_DERIVED_H
#define MX_SAMPLE_DERIVED_H

#include "stats/series.h"
#include "tasks/task.h"

/* Some of the draws of one observable. */
typedef struct {
    double weight, mean, variance;
} mx_part;

/* The draws of two parts together, either of which may be empty. */
mx_part mx_part_join(mx_part a, mx_part b);
/* Piece `piece` of `pieces` nearly equal runs of whole blocks. */
mx_part mx_part_of(const mx_blocks *blocks, int piece, int pieces);

/* The observables of one rung, as a whole and in independent parts. */
typedef struct {
    const mx_part *whole; /* [observable] */
    const mx_part *parts; /* [observable][part] */
    size_t count, pitch;
    bool disorder; /* the parts are samples, whose spread is no part of the thermal variance */
} mx_jackknife;

typedef struct {
    double value, error;
} mx_derived_value;

mx_derived_value mx_derive(const mx_point *point, const mx_derived *derived, int rung,
                           const mx_jackknife *jackknife);

#endif
