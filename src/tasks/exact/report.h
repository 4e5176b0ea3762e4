/* From the items of a point to its summary rows and arrays. */
#ifndef MX_EXACT_REPORT_H
#define MX_EXACT_REPORT_H

#include "tasks/task.h"

bool mx_exact_reduce(const mx_point *point, mx_shelf *shelf, mx_sink *sink, mx_error *error);

#endif
