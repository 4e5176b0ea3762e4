/* The summaries of several studies as one CSV table, with every column that any of them has. */
#ifndef MX_CSV_H
#define MX_CSV_H

#include "base/summary.h"

/* Start with `{0}`. */
typedef struct {
    mx_summary fields; /* as text, ready to print; "" where a study lacks the column */
} mx_csv;

/* Adds a study's rows, with the columns `study` and `cpu_seconds`. */
void mx_csv_add(mx_csv *csv, const char *study, const mx_summary *summary, const double *seconds);
void mx_csv_print(const mx_csv *csv);
void mx_csv_free(mx_csv *csv);

#endif
