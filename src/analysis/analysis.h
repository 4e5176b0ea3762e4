/* The estimators of the task `sample`, applied to the user's own series. */
#ifndef MX_ANALYSIS_H
#define MX_ANALYSIS_H

#include "store/writer.h"

/* Lists of names end with NULL. Any text or list may be NULL, except `sources`. */
typedef struct {
    const char *const *sources;        /* tables, "-" and FILE.h5:/dataset */
    const char *const *columns;        /* the observables */
    const char *chain, *time, *states; /* columns with those roles */
    const char *const *labels;         /* every state there is */
    int64_t warmup;                    /* draws to drop from each chain */
    int64_t window;                    /* draws in each; 0 for none */
    double dt;                         /* NaN if it is not given */
    double t_inf;                      /* a positive time, MX_FROM_RELAXATION or MX_FROM_L2 */
    const char *time_units;
} mx_request;

/* Start with `{0}`. */
typedef struct {
    mx_summary summary; /* one row */
    mx_summary windows; /* a row for each */
} mx_analysis;

/* Reads the sources and fills the tables, which the caller frees even on failure. Unless `writer`
   is NULL, it gets the study `data`. */
bool mx_analyze(const mx_request *request, mx_writer *writer, mx_analysis *analysis,
                mx_error *error);

/* The file that a source names. `dataset` gets the rest, or NULL if the source is a table. */
const char *mx_source_file(const char *source, const char **dataset, mx_pool *pool);

#endif
