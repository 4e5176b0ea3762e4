/* From the stored chains of a point to its summary rows and arrays. */
#ifndef MX_SAMPLE_REDUCE_H
#define MX_SAMPLE_REDUCE_H

#include "tasks/task.h"

bool mx_sample_reduce(const mx_point *point, mx_shelf *shelf, mx_sink *sink, mx_error *error);

#endif
