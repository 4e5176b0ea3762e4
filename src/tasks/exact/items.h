/* The items of `task = exact`: what each computes, and the state that it leaves.

       stage     members, for each disorder sample
       SURVEY    the survey of the matrix; then the parts of an enumeration
       SECTORS   the spectrum of each symmetry sector
       DETAILS   the first starts; the gaps by squaring; the L2 time; each observable's
                 correlations; and the sectors again, by real part
       STARTS    the distances from each block of starts

   An item that its sample does not need leaves an empty state. */
#ifndef MX_EXACT_ITEMS_H
#define MX_EXACT_ITEMS_H

#include "markov/march.h"
#include "markov/spectrum.h"
#include "stats/flag.h"
#include "tasks/exact/system.h"

enum { MX_SURVEY, MX_SECTORS, MX_DETAILS, MX_STARTS, MX_EXACT_STAGES };
enum { MX_FIRST_STARTS, MX_SQUARED_GAPS, MX_L2_TIME, MX_CORRELATIONS }; /* members of MX_DETAILS */

/* Saved structs have only 8-byte fields, and so no padding. */
typedef struct {
    mx_structure structure;
    int64_t orbits, has_law, distrusts_weights, law_underflows;
    int64_t reversible; /* -1 if unknown */
    double moves;       /* between states */
    double global_balance, detailed_balance, stay;
    mx_temperature temperature;
    double mean[MX_MAX_OBSERVABLES], variance[MX_MAX_OBSERVABLES];
} mx_survey_result;

/* How the distances of a sample are followed. */
typedef enum {
    MX_NO_STARTS,
    MX_FEW_STARTS,   /* the first item takes a few, and the worst stays unknown */
    MX_ALL_STARTS,   /* it takes them all */
    MX_SHARED_STARTS /* it takes a few, which set the length of the curve; MX_STARTS takes all */
} mx_starts;

/* What the earlier stages found out about a sample, as far as the later ones need it. */
typedef struct {
    mx_structure structure;
    int64_t orbits, has_law, distrusts_weights, reversible;
    double moves;
    double slowest;    /* roughly the relaxation time, in applications of the matrix */
    int64_t square[2]; /* for each mx_ordering, whether squaring is to find the gap... */
    double guess[2];   /* ...and from which value */
    uint64_t by_real_part[MX_SECTOR_ITEMS / 64]; /* the items that may hide the real gap */
    int64_t starts, squares_starts;
    double horizon; /* in ticks, for MX_STARTS */
} mx_outline;

/* An item at work. */
typedef struct mx_item {
    mx_system *system;
    mx_outline outline;
    int64_t member;
    mx_bytes *result;
    mx_cursor resumed; /* the march that `suspend` kept, or empty */
    /* Whether a checkpoint is due; and keeps a march for later. NULL if nothing can be kept. */
    bool (*due)(const struct mx_item *item);
    void (*suspend)(struct mx_item *item, const mx_march *march, const mx_flow *flow);
} mx_item;

/* Each returns false after a stop. */
bool mx_run_survey(mx_item *item);
bool mx_run_census(mx_item *item, int64_t part);
bool mx_run_sectors(mx_item *item, int first_sector, mx_ordering ordering);
bool mx_run_squared_gaps(mx_item *item);
bool mx_run_l2_time(mx_item *item);
bool mx_run_correlations(mx_item *item, int observable);
bool mx_run_first_starts(mx_item *item);
bool mx_run_block_of_starts(mx_item *item);

/* Takes a march that has its start, or the one that was suspended, to its end, and appends the
   crossings and the curve to the result. */
bool mx_item_march(mx_item *item, mx_march *march, const mx_flow *flow, const mx_route *route);

/* The result of mx_run_sectors is a list of these, each followed by its eigenvalues. */
typedef struct {
    int64_t sector, coverage, count;
    double unseen;
} mx_sector_header;

/* The result of mx_run_correlations is a march, and then this. */
typedef struct {
    double mean, variance, tau;
    int64_t flag;
} mx_correlation_result;

/* Reads one sample's finished items. */
typedef struct {
    const mx_scope *scope;
    mx_shelf *shelf;
    int64_t sample;
    const mx_bytes *bundle; /* while a bundled sample is being computed, in place of the shelf */
} mx_reader;

/* False if the item is not finished. The state lasts until the next call. */
bool mx_fetch(const mx_reader *reader, int stage, int64_t member, mx_cursor *state);
void mx_bundle_add(mx_bytes *bundle, int stage, int64_t member, const mx_bytes *state);

#endif
