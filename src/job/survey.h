/* How far a point has come, and what is left of its current stage. */
#ifndef MX_SURVEY_H
#define MX_SURVEY_H

#include "job/shelf.h"

/* Members of one group that are at the same progress, short of the goal. */
typedef struct {
    int64_t group, first, count;
    uint64_t progress;
} mx_stretch;

typedef struct {
    int stage; /* the first with work left, or else the last */
    bool is_last;
    mx_stage layout;
    bool skipped[MX_MAX_STAGES];  /* the stages up to `stage` that have no items */
    mx_bytes stretches;           /* of mx_stretch; none if the point is complete */
    double seconds, seconds_left; /* rough costs of all stages, and of what is left of them */
} mx_survey;

/* Plans the stages in turn. Refuses stored items that the point can no longer continue. `survey`
   is zeroed or was filled before; free it even on failure. */
bool mx_survey_point(mx_point_shelf *shelf, mx_survey *survey, mx_error *error);
void mx_survey_free(mx_survey *survey);

/* The share of an item's work that is done; 0 until the end if the stage's length is unknown. */
static inline double mx_share_done(uint64_t progress, uint64_t goal) {
    return progress >= goal ? 1 : goal == MX_FINISHED ? 0 : (double)progress / (double)goal;
}

#endif
