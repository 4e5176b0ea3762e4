/* Cell labels along chains: a streaming count of visits and transitions, and what it says about
   the law, the time scale and the effective temperature. */
#ifndef MX_OCCUPATION_H
#define MX_OCCUPATION_H

#include "base/keys.h"
#include "base/sink.h"

enum {
    MX_MAX_CELLS = 1 << 24,    /* whose visits are counted */
    MX_MAX_LINKED_CELLS = 256, /* whose transitions are counted too */
};

/* The counts of one chain, in the blocks of mx_series. It takes no more memory than the distinct
   cells and pairs of cells in each block need. */
typedef struct mx_occupation mx_occupation;

/* An empty count, which grows within the pool. */
mx_occupation *mx_occupation_new(bool transitions, mx_pool *pool);
/* Adds labels, whole numbers from 0 to below the limit above. No bit depends on how they are
   divided among calls. */
void mx_occupation_add(mx_occupation *occupation, const double *labels, size_t count);

/* Appends the counts in a form that depends on the labels alone. */
void mx_occupation_save(mx_occupation *occupation, mx_bytes *out);
/* Reads what mx_occupation_save wrote. Malformed bytes set the cursor's `overrun`. */
mx_occupation *mx_occupation_load(mx_cursor *saved, mx_pool *pool);
/* An upper bound on the saved size. */
size_t mx_occupation_bytes(size_t cells, bool transitions, int64_t draws);

/* One partition, as each chain saw it. */
typedef struct {
    mx_occupation *const *chains;
    size_t cells; /* every label is below it */
} mx_partition_counts;

enum { MX_FROM_RELAXATION = MX_WORD(0), MX_FROM_L2 = MX_WORD(1) };

typedef struct {
    size_t chains;
    mx_partition_counts fine; /* gives the law and beta_ratio */
    /* Gives the times, if it counts transitions. It follows the same draws as `fine`, which serves
       if this is left empty. The fewer its cells, the less noise there is in the spectrum. */
    mx_partition_counts coarse;
    const char *partition;    /* what the fine cells are */
    const char *const *names; /* of the fine cells, or NULL */
    double stride;            /* the time between draws */
    const char *time_units;
    double t_inf;      /* a positive time, MX_FROM_RELAXATION or MX_FROM_L2 */
    bool conventional; /* that positive time is the model's, not the user's */
    /* The cells lump states together, as bins do, and so need not form a Markov chain. If they do
       not, the times come from the decay between longer lags. */
    bool lumped;
} mx_occupation_study;

/* Puts the columns of mx_temperature_put in the current row, with relaxation_time_cells, t_l2_cells
   and t_mix_cells, their errors and any advice; and the arrays cells/... and transitions/... */
void mx_occupation_put(const mx_occupation_study *study, mx_sink *sink);

#endif
