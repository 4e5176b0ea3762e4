#include "job/traces.h"

#include "job/orphan.h"

#include <stdlib.h>

enum { WINDOW = 32768 };

typedef struct {
    mx_point_shelf *shelf;
    mx_writer *writer;
    int64_t first, draws, groups;       /* what the new file holds */
    const mx_shelved_piece *next, *end; /* the pieces not yet passed */
    bool complete;                      /* the point is, so every draw must be found */
    int64_t found;                      /* the row's draws are there without a gap up to this one */
    mx_stored old;
    double *window;
} copying;

/* By track, group and member. */
static int compare_rows(const mx_shelved_piece *x, const mx_shelved_piece *y) {
    int64_t order = x->piece.track != y->piece.track ? x->piece.track - y->piece.track
                    : x->group != y->group           ? x->group - y->group
                                                     : x->piece.member - y->piece.member;
    return (order > 0) - (order < 0);
}

static int by_row_and_draw(const void *a, const void *b) {
    const mx_shelved_piece *x = a, *y = b;
    int order = compare_rows(x, y);
    return order ? order : (x->piece.first > y->piece.first) - (x->piece.first < y->piece.first);
}

static void note_found(copying *copy, int64_t begin, int64_t end) {
    if (begin <= copy->found)
        copy->found = MX_MAX(copy->found, end);
}

static bool fail_for_gap(const copying *copy, mx_error *error) {
    return mx_fail(error, "some draws of its traces are no longer stored") ||
           mx_blame_planned(copy->shelf->point, error) ||
           mx_advise_redo(copy->shelf->point->study->name, error);
}

/* Fills what the old file has of the draws from `from` to `to`. */
static bool read_old(copying *copy, int64_t group, int64_t row, int64_t from, int64_t to,
                     mx_error *error) {
    const mx_stored *old = &copy->old;
    if (!old->reader)
        return true;
    int skip = 3 - old->rank; /* the sample axis is absent if there was one group */
    int64_t groups = skip ? 1 : (int64_t)old->shape[0], rows = (int64_t)old->shape[1 - skip];
    int64_t first = copy->shelf->archive.head.first_draw;
    int64_t begin = MX_MAX(from, first), end = MX_MIN(to, first + (int64_t)old->shape[2 - skip]);
    if (group >= groups || row >= rows || begin >= end)
        return true;
    note_found(copy, begin, end);
    const size_t start[] = {group, row, begin - first}, count[] = {1, 1, end - begin};
    return mx_stored_read(old, MX_REALS, start + skip, count + skip, copy->window + (begin - from),
                          error) ||
           mx_advise_redo(copy->shelf->point->study->name, error);
}

/* Fills what the journals have of them. Saves that overlap agree, as the work is deterministic. */
static bool read_pieces(copying *copy, const mx_shelved_piece *row, int64_t from, int64_t to,
                        mx_error *error) {
    for (; copy->next < copy->end; copy->next++) {
        int order = compare_rows(copy->next, row);
        if (order > 0 || (order == 0 && copy->next->piece.first + copy->next->piece.count > from))
            break;
    }
    for (const mx_shelved_piece *at = copy->next;
         at < copy->end && compare_rows(at, row) == 0 && at->piece.first < to; at++) {
        int64_t begin = MX_MAX(from, at->piece.first);
        int64_t end = MX_MIN(to, at->piece.first + at->piece.count);
        note_found(copy, begin, end);
        if (begin < end &&
            !mx_ledger_read(copy->shelf->ledger, mx_shelf_entry(copy->shelf, at->entry),
                            at->offset + (begin - at->piece.first) * sizeof(double),
                            copy->window + (begin - from), (end - begin) * sizeof(double), error))
            return false;
    }
    return true;
}

static bool copy_row(copying *copy, const mx_shelved_piece *place, int64_t row, mx_error *error) {
    copy->found = copy->first;
    for (int64_t from = copy->first, end = from + copy->draws; from < end; from += WINDOW) {
        int64_t to = MX_MIN(from + WINDOW, end);
        for (int64_t i = 0; !copy->complete && i < to - from; i++)
            copy->window[i] = NAN;
        if (!mx_carry_on(copy->shelf->shelf.pulse, error) ||
            !read_old(copy, place->group, row, from, to, error) ||
            !read_pieces(copy, place, from, to, error))
            return false;
        if (copy->complete && copy->found < to)
            return fail_for_gap(copy, error);
        mx_writer_append(copy->writer, copy->window, (size_t)(to - from));
    }
    return true;
}

static bool open_old(copying *copy, const mx_track *track, mx_error *error) {
    const mx_point_shelf *shelf = copy->shelf;
    if (!shelf->holdings->group || !shelf->archive.head.draws)
        return true;
    mx_bytes path = {0};
    mx_bytes_print(&path, "%s/%s", shelf->holdings->group, track->path);
    mx_reader *result = shelf->ledger->result;
    /* Only a track of pairs can be new: a single chain had none. */
    bool ok = (track->members_per_row > 1 && mx_reader_lacks(result, path.data)) ||
              mx_stored_open(result, path.data, &copy->old, error);
    if (ok && copy->old.reader && copy->old.rank != 2 && copy->old.rank != 3)
        ok = mx_fail(error, "the stored trace %s is damaged (a wrong shape)", path.data);
    mx_bytes_free(&path);
    return ok || mx_advise_redo(shelf->point->study->name, error);
}

static bool copy_track(copying *copy, const mx_track *track, int64_t index, const char *group,
                       mx_error *error) {
    mx_array array = {track->path,
                      MX_REALS,
                      2,
                      {track->rows, copy->draws},
                      {track->row_axis, "draw"},
                      NULL,
                      track->units,
                      track->description};
    if (track->groups > 1)
        array = (mx_array){track->path,
                           MX_REALS,
                           3,
                           {copy->groups, track->rows, copy->draws},
                           {"sample", track->row_axis, "draw"},
                           NULL,
                           track->units,
                           track->description};
    mx_writer_begin(copy->writer, group, &array);
    bool ok = open_old(copy, track, error);
    for (int64_t g = 0; g < copy->groups; g++) {
        for (int64_t row = 0; ok && row < track->rows && !mx_writer_failed(copy->writer); row++) {
            mx_shelved_piece place = {{index, row * track->members_per_row, 0, 0}, .group = g};
            ok = copy_row(copy, &place, row, error);
        }
    }
    mx_stored_close(&copy->old);
    return ok;
}

/* The whole track, or for a partial point as far as any row has come. After a warm-up was raised,
   the earlier draws stay until there is a later one, as the chains can still go back to them. */
static void measure_extent(copying *copy, const mx_track *track) {
    const mx_point_shelf *shelf = copy->shelf;
    const mx_archive_head *old = &shelf->archive.head;
    int64_t begin = old->draws ? old->first_draw : INT64_MAX;
    int64_t end = old->draws ? old->first_draw + old->draws : 0;
    for (const mx_shelved_piece *at = copy->next; at < copy->end; at++) {
        begin = MX_MIN(begin, at->piece.first);
        end = MX_MAX(end, at->piece.first + at->piece.count);
    }
    size_t items = mx_count(&shelf->items, mx_shelved);
    int64_t last_group = items ? mx_items(&shelf->items, mx_shelved)[items - 1].item.group : 0;
    copy->groups = MX_MIN(last_group + 1, track->groups);
    if (copy->complete || end > track->first) {
        copy->first = track->first;
        copy->draws = copy->complete ? track->draws : MX_MIN(end - track->first, track->draws);
    } else if (end) {
        copy->draws = MX_MIN(end - begin, MX_MAX(old->draws, track->draws));
        copy->first = end - copy->draws;
    }
}

bool mx_traces_write(mx_point_shelf *shelf, const mx_survey *survey, mx_writer *writer,
                     const char *group, mx_archive_head *head, mx_error *error) {
    mx_bytes list = {0};
    if (shelf->point->study->task->tracks)
        shelf->point->study->task->tracks(&shelf->unfolded, &survey->layout, &list);
    const mx_track *tracks = mx_items(&list, mx_track);
    mx_pool pool = {0};
    copying copy = {.shelf = shelf, .writer = writer, .complete = !survey->stretches.size};
    size_t pieces = mx_count(&shelf->pieces, mx_shelved_piece);
    if (pieces) {
        qsort(shelf->pieces.data, pieces, sizeof *copy.next, by_row_and_draw);
        copy.next = mx_items(&shelf->pieces, mx_shelved_piece);
        copy.end = copy.next + pieces;
    }
    if (list.size)
        measure_extent(&copy, tracks);
    copy.window = mx_new(&pool, double, MX_MIN(copy.draws, WINDOW));
    bool ok = true;
    for (size_t t = 0; ok && copy.draws && copy.groups && t < mx_count(&list, mx_track); t++) {
        if (tracks[t].rows) {
            ok = copy_track(&copy, &tracks[t], (int64_t)t, group, error);
            head->first_draw = copy.first;
            head->draws = copy.draws;
        }
    }
    mx_pool_free(&pool);
    mx_bytes_free(&list);
    return ok;
}
