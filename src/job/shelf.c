#include "job/shelf.h"

#include "job/orphan.h"

#include <stdlib.h>

static int by_place(const void *a, const void *b) {
    const mx_item *x = a, *y = b;
    if (x->stage != y->stage)
        return x->stage < y->stage ? -1 : 1;
    if (x->group != y->group)
        return x->group < y->group ? -1 : 1;
    return (x->member > y->member) - (x->member < y->member);
}

static int by_place_and_age(const void *a, const void *b) {
    int order = by_place(a, b);
    int64_t x = ((const mx_shelved *)a)->entry, y = ((const mx_shelved *)b)->entry;
    return order ? order : (x > y) - (x < y);
}

static bool shelve_archive(mx_point_shelf *shelf, mx_error *error) {
    mx_cursor items;
    uint64_t offset = 0;
    if (!mx_archive_open(&shelf->archive, shelf->ledger->result, shelf->holdings->group, error) ||
        !mx_archive_items(&shelf->archive, &items, &offset, error))
        return mx_advise_redo(shelf->point->study->name, error);
    for (mx_item item; items.size && mx_take(&items, &item, sizeof item); offset += item.size) {
        /* A tool that rewrites a file also rewrites its checksums. */
        if (item.stage < 0 || item.stage >= shelf->point->study->task->stages || item.group < 0 ||
            item.member < 0)
            return mx_fail(error, "the saved state of %s is damaged (an impossible item)",
                           shelf->holdings->group) ||
                   mx_advise_redo(shelf->point->study->name, error);
        *mx_push(&shelf->items, mx_shelved) = (mx_shelved){item, -1, offset, 0};
    }
    return true;
}

/* Reads the length of the part of a record's body at `at`, and moves `at` to the part's data. */
static bool enter_part(mx_point_shelf *shelf, const mx_ledger_entry *entry, uint64_t *at,
                       uint64_t *size, mx_error *error) {
    *at += sizeof *size;
    return mx_ledger_read(shelf->ledger, entry, *at - sizeof *size, size, sizeof *size, error);
}

static bool shelve_record(mx_point_shelf *shelf, int64_t index, mx_error *error) {
    const mx_ledger_entry *entry = mx_shelf_entry(shelf, index);
    const mx_record *record = &entry->record;
    bool verified = !shelf->ledger->options.quick || record->kind != MX_LAST_RECORD;
    uint64_t at = 0, size = 0;
    if (verified) {
        if (!enter_part(shelf, entry, &at, &size, error))
            return false;
        at += size; /* the identity */
        if (!enter_part(shelf, entry, &at, &size, error))
            return false;
        shelf->buffer.size = 0;
        mx_piece *pieces = mx_bytes_add(&shelf->buffer, NULL, size);
        if (!mx_ledger_read(shelf->ledger, entry, at, pieces, size, error))
            return false;
        uint64_t draws = record->body_size;
        for (size_t i = 0; i < size / sizeof *pieces; draws += pieces[i++].count * sizeof(double))
            *mx_push(&shelf->pieces, mx_shelved_piece) =
                (mx_shelved_piece){pieces[i], record->group, index, draws};
    }
    for (int64_t i = 0; i < record->count; i++) {
        at += size;
        if (verified && !enter_part(shelf, entry, &at, &size, error))
            return false;
        mx_item item = {record->stage, record->group, record->first + i, record->to, size};
        *mx_push(&shelf->items, mx_shelved) = (mx_shelved){item, index, at, record->from};
    }
    return true;
}

/* Replays each item's saves in order. A save counts only if it begins within the progress already
   reached, since a gap would be a gap in the trace. One from 0 starts the item afresh. */
static void keep_furthest(mx_bytes *list) {
    mx_shelved *saves = mx_items(list, mx_shelved);
    size_t count = mx_count(list, mx_shelved), kept = 0;
    if (count)
        qsort(saves, count, sizeof *saves, by_place_and_age);
    for (size_t i = 0; i < count; i++) {
        bool known = kept && by_place(&saves[kept - 1], &saves[i]) == 0;
        uint64_t reached = known ? saves[kept - 1].item.progress : 0;
        if (saves[i].from == 0 || (saves[i].from <= reached && saves[i].item.progress > reached)) {
            kept += !known;
            saves[kept - 1] = saves[i];
        }
    }
    list->size = kept * sizeof *saves;
}

mx_cursor mx_shelf_state(mx_point_shelf *shelf, const mx_shelved *item) {
    mx_cursor state = {0};
    if (shelf->error.status != MX_OK)
        return state;
    if (item->entry < 0) {
        if (!mx_archive_read(&shelf->archive, item->offset, item->item.size, &state, &shelf->error))
            mx_advise_redo(shelf->point->study->name, &shelf->error);
    } else {
        shelf->buffer.size = 0;
        char *data = mx_bytes_add(&shelf->buffer, NULL, item->item.size);
        mx_ledger_read(shelf->ledger, mx_shelf_entry(shelf, item->entry), item->offset, data,
                       item->item.size, &shelf->error);
        state = mx_cursor_over(&shelf->buffer);
    }
    return shelf->error.status == MX_OK ? state : (mx_cursor){0};
}

static uint64_t get(mx_shelf *base, int stage, int64_t group, int64_t member, mx_cursor *state) {
    mx_point_shelf *shelf = (mx_point_shelf *)base;
    mx_item wanted = {.stage = stage, .group = group, .member = member};
    size_t count = mx_count(&shelf->items, mx_shelved);
    const mx_shelved *found =
        count ? bsearch(&wanted, shelf->items.data, count, sizeof *found, by_place) : NULL;
    if (state)
        *state = found ? mx_shelf_state(shelf, found) : (mx_cursor){0};
    return found && shelf->error.status == MX_OK ? found->item.progress : 0;
}

bool mx_shelf_open(mx_point_shelf *shelf, mx_ledger *ledger, size_t point, mx_pulse *pulse,
                   mx_error *error) {
    mx_shelf_close(shelf);
    *shelf = (mx_point_shelf){.shelf = {get, pulse},
                              .ledger = ledger,
                              .point = &ledger->plan->points[point],
                              .holdings = &ledger->points[point]};
    shelf->unfolded = mx_unfold_point(shelf->point->study, shelf->point->source);
    bool ok = !shelf->holdings->group || shelve_archive(shelf, error);
    for (size_t i = 0; ok && i < mx_count(&shelf->holdings->entries, mx_ledger_entry); i++)
        ok = shelve_record(shelf, (int64_t)i, error);
    keep_furthest(&shelf->items);
    return ok;
}

void mx_shelf_close(mx_point_shelf *shelf) {
    mx_archive_close(&shelf->archive);
    mx_bytes_free(&shelf->items);
    mx_bytes_free(&shelf->pieces);
    mx_bytes_free(&shelf->buffer);
    shelf->point = NULL;
}

bool mx_shelf_sound(const mx_point_shelf *shelf, mx_error *error) {
    if (shelf->error.status != MX_OK)
        *error = shelf->error;
    return shelf->error.status == MX_OK;
}
