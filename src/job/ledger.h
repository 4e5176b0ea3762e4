/* An index of all that is stored for a plan: in the result file, and in the journals. */
#ifndef MX_LEDGER_H
#define MX_LEDGER_H

#include "job/journal.h"
#include "job/provenance.h"

typedef struct {
    mx_record record;
    int64_t journal; /* an index into `journals`; or -1 if the body is `held` */
    uint64_t offset; /* of the body */
    mx_bytes held;
} mx_ledger_entry;

typedef struct {
    const char *group; /* the point's path in the result file, or NULL */
    mx_bytes entries;  /* of mx_ledger_entry, oldest first */
} mx_holdings;

typedef struct {
    bool quick; /* for a glance at progress: the states of last stages are not verified */
    size_t redo_count;
    const char *const *redo;           /* studies whose stored work is passed over */
    void (*warn)(const char *message); /* told of each damaged record; may be NULL */
} mx_ledger_options;

/* A point's items lie in many ranks' journals, and a cluster's file system is slow to open one. */
enum { MX_OPEN_JOURNALS = 256 };

typedef struct {
    const char *path; /* NULL unless open */
    int descriptor;
} mx_open_journal;

typedef struct {
    const mx_plan *plan;
    mx_ledger_options options;
    mx_reader *result; /* NULL if there is no file */
    mx_bytes journals; /* of mx_work_file */
    mx_holdings *points;
    mx_provenance provenance;
    mx_open_journal open[MX_OPEN_JOURNALS];
    mx_pool pool;
} mx_ledger;

/* A ledger in which nothing is stored. */
void mx_ledger_start(mx_ledger *ledger, const mx_plan *plan, mx_ledger_options options);
/* Fills a started ledger. Refuses stored work that the plan has no place for, naming the key. */
bool mx_ledger_load(mx_ledger *ledger, mx_pulse *pulse, mx_error *error);
void mx_ledger_close(mx_ledger *ledger); /* accepts a zeroed one */

/* Keeps a finished unit of an early stage in memory, so that the next stage can be planned without
   reading another rank's journal. */
void mx_ledger_hold(mx_ledger *ledger, size_t point, const mx_record *record, mx_cursor body);
void mx_ledger_release(mx_ledger *ledger, size_t point);

/* Reads from a record, counting from the start of its body. */
bool mx_ledger_read(mx_ledger *ledger, const mx_ledger_entry *entry, uint64_t offset, void *data,
                    size_t size, mx_error *error);

#endif
