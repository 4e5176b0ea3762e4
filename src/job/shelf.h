/* One point's items at their furthest sound progress, wherever they are stored. */
#ifndef MX_SHELF_H
#define MX_SHELF_H

#include "job/archive.h"
#include "job/ledger.h"

typedef struct {
    mx_item item;
    int64_t entry;   /* in the point's holdings; -1 for the result file */
    uint64_t offset; /* of the state */
    uint64_t from;
} mx_shelved;

typedef struct {
    mx_piece piece;
    int64_t group, entry;
    uint64_t offset; /* of the draws */
} mx_shelved_piece;

typedef struct {
    mx_shelf shelf; /* as tasks see it */
    mx_ledger *ledger;
    const mx_planned *point;
    mx_point unfolded; /* the same, as its task takes it */
    const mx_holdings *holdings;
    mx_archive archive;
    mx_bytes items;  /* of mx_shelved, by stage, group and member */
    mx_bytes pieces; /* of mx_shelved_piece, in the order written */
    mx_bytes buffer;
    mx_error error; /* the first failure of a read */
} mx_point_shelf;

/* Both accept a zeroed shelf or an open one. Close it even on failure. */
bool mx_shelf_open(mx_point_shelf *shelf, mx_ledger *ledger, size_t point, mx_pulse *pulse,
                   mx_error *error);
void mx_shelf_close(mx_point_shelf *shelf);

/* An item's state, which lasts until the next read. */
mx_cursor mx_shelf_state(mx_point_shelf *shelf, const mx_shelved *item);
/* Whether every read so far has worked. */
bool mx_shelf_sound(const mx_point_shelf *shelf, mx_error *error);

static inline const mx_ledger_entry *mx_shelf_entry(const mx_point_shelf *shelf, int64_t entry) {
    return &mx_items(&shelf->holdings->entries, mx_ledger_entry)[entry];
}

#endif
