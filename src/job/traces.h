/* Copies a point's traces from the old result file and the journals into a new result file, a
   window at a time, so that memory does not grow with their length. */
#ifndef MX_TRACES_H
#define MX_TRACES_H

#include "job/survey.h"

/* Sets head->first_draw and head->draws. Draws that a partial result lacks are NaN. */
bool mx_traces_write(mx_point_shelf *shelf, const mx_stage *last, mx_writer *writer,
                     const char *group, mx_archive_head *head, mx_error *error);

#endif
