/* The pilot: a short run, on streams of its own, from which the automatic settings follow. It
   depends on the model's physical keys and the seed alone. */
#ifndef MX_SAMPLE_PILOT_H
#define MX_SAMPLE_PILOT_H

#include "tasks/sample/settings.h"

enum { MX_PILOT_CHAINS = 16 };

/* The pilot's final state. */
typedef struct {
    int64_t steps;  /* made by each of its chains, and the automatic warm-up; 0 without a pilot */
    int64_t stride; /* the automatic one */
    int64_t capped; /* 1 + the observable that was still unsettled at the cap; or 0 */
    mx_bins bins;
    mx_unsettled unsettled[MX_MAX_OBSERVABLES];
} mx_pilot;

bool mx_pilot_is_needed(const mx_point *point);
/* A rough cost. */
double mx_pilot_seconds(const mx_point *point);
bool mx_pilot_run(const mx_point *point, const mx_unit *unit, mx_worker *worker, mx_error *error);

/* Reads the pilot and fills the schedule; false if the pilot is needed and not finished. */
bool mx_pilot_read(const mx_point *point, mx_shelf *shelf, mx_pilot *pilot, mx_schedule *schedule);
/* A rough schedule, known before any work. */
mx_schedule mx_guess_schedule(const mx_point *point);

#endif
