/* Decides, from what the earlier stages found, which items a sample needs and how they work. */
#ifndef MX_EXACT_OUTLINE_H
#define MX_EXACT_OUTLINE_H

#include "tasks/exact/items.h"

/* False if there is no matrix, or its survey is not finished. */
bool mx_survey_read(const mx_reader *reader, mx_survey_result *survey);

/* The outline with which a stage runs. The stages before it are finished. */
mx_outline mx_outline_for(const mx_reader *reader, int stage);
/* The members that a stage has for a sample. */
int64_t mx_members_of(const mx_scope *scope, const mx_outline *outline, int stage);

/* Points for each doubling of the time, in a curve of distances. */
int mx_distance_resolution(const mx_scope *scope, int64_t sample, bool squaring);
/* The time, in applications of the matrix, to which distances are expected to be followed. */
double mx_expected_time(const mx_scope *scope, const mx_outline *outline);

#endif
