/* The rows of a table, sorted into chains and spaced evenly in time. */
#include "analysis/columns.h"
#include "readers/cells.h"
#include "readers/lines.h"
#include "readers/number.h"

#include <math.h>
#include <string.h>

enum { BATCH = 128, CHECKED_LINES = 64, FEWEST_NUMBERED = 16 };

/* Printed times are rounded, so intervals may differ by this share and still count as even. */
static const double UNEVENNESS = 0.1;
static const double MOST_DRAWS_A_ROW = 1e7;

/* A row has the observables, then the state if there is one. */
typedef struct {
    mx_feed **feeds;
    double *batch; /* [column][draw] */
    size_t waiting;
    double rows, draws, first_time, last_time;
    int64_t counted; /* rows with a number in the counter */
    double last_count;
    double *held; /* the last row, if rows are resampled */
} chain;

typedef struct {
    mx_data *data;
    mx_table *table;
    const char *path;
    mx_columns columns;
    size_t width;
    double *row;
    mx_dictionary chain_names;
    mx_bytes chains; /* of chain */
    size_t current;
    int64_t rows, numbered_rows;
    int64_t early_rows; /* above the end of a warm-up, if the table marks one */
    mx_pool pool;
} reading;

static bool at_line(const reading *r, mx_error *error) {
    mx_error_prefix(error, "%s:%lld: ", r->path, (long long)mx_table_line(r->table));
    return false;
}

static bool start_chain(reading *r, mx_error *error) {
    chain *c = mx_push(&r->chains, chain);
    c->feeds = mx_new(&r->pool, mx_feed *, r->width);
    c->batch = mx_new(&r->pool, double, (BATCH + 1) * r->width);
    c->held = c->batch + BATCH * r->width;
    for (size_t i = 0; i < r->width; i++) {
        const char *name =
            i < r->columns.count ? r->columns.names[r->columns.observables[i]] : NULL;
        if (!(c->feeds[i] = mx_data_feed(r->data, name, error)))
            return false;
    }
    return true;
}

static bool find_chain(reading *r, mx_error *error) {
    const char *name = mx_table_text(r->table, r->columns.chain);
    if (!*name)
        return mx_refuse(error, NULL, "the chain is empty; name it on every row");
    r->current = mx_dictionary_add(&r->chain_names, name, &r->pool);
    return r->current < mx_count(&r->chains, chain) || start_chain(r, error);
}

static void flush(reading *r, chain *c) {
    for (size_t i = 0; i < r->width; i++)
        mx_data_add(r->data, c->feeds[i], c->batch + i * BATCH, c->waiting);
    c->waiting = 0;
}

static void add_draw(reading *r, chain *c, const double *row) {
    for (size_t i = 0; i < r->width; i++)
        c->batch[i * BATCH + c->waiting] = row[i];
    if (++c->waiting == BATCH)
        flush(r, c);
}

/* Each row holds until the next, and a draw is taken every dt. `margin`, in draws, settles whether
   one that falls on `time` itself is taken. */
static bool hold_until(reading *r, chain *c, double time, double margin, mx_error *error) {
    double draws = ceil((time - c->first_time) / r->data->request->dt + margin);
    if (draws - c->draws > MOST_DRAWS_A_ROW)
        return mx_refuse(error, NULL, "the row before lasts for %.3g draws; raise --dt",
                         draws - c->draws);
    for (int64_t left = (int64_t)(draws - c->draws); left > 0; left--)
        add_draw(r, c, c->held);
    c->draws = fmax(c->draws, draws);
    return true;
}

static bool check_spacing(mx_data *data, double interval, mx_error *error) {
    double usual = data->intervals ? data->time_spanned / data->intervals : interval;
    data->time_spanned += interval;
    data->intervals++;
    return (interval > 0 && fabs(interval - usual) <= UNEVENNESS * usual) ||
           mx_refuse(error, NULL,
                     "the time moves by %g, where it has moved by %g; for uneven times "
                     "add --dt, which holds each row until the next and draws every dt",
                     interval, usual);
}

static bool add_timed(reading *r, chain *c, double time, mx_error *error) {
    if (!c->rows++)
        c->first_time = c->last_time = time;
    double interval = time - c->last_time;
    if (interval < 0)
        return mx_refuse(error, NULL,
                         "the time goes back from %g to %g; sort the rows, or name "
                         "the column that tells the runs apart with --chain",
                         c->last_time, time);
    c->last_time = time;
    if (isnan(r->data->request->dt)) {
        add_draw(r, c, r->row);
        return c->rows == 1 || check_spacing(r->data, interval, error);
    }
    bool ok = hold_until(r, c, time, -1e-6, error);
    memcpy(c->held, r->row, r->width * sizeof *r->row);
    return ok;
}

/* A spreadsheet's totals under the draws show by a word, or a gap, where the rows were numbered. */
static bool check_numbering(reading *r, mx_error *error) {
    if (r->numbered_rows < r->rows)
        return true;
    size_t column = r->columns.counter;
    const char *name =
        column == MX_NO_COLUMN ? mx_table_row_name(r->table) : mx_table_text(r->table, column);
    if (mx_is_digit(*name) || mx_looks_numeric(name))
        r->numbered_rows++;
    else if (r->rows >= FEWEST_NUMBERED)
        return mx_refuse(
            error, NULL,
            "the rows above are numbered, and this one has '%.40s'; remove it if it is no draw",
            name);
    return true;
}

/* Several chains read as one would give a wrong tau, and only their steps show them. A run that
   was continued may repeat a step, but not its first. */
static bool check_steps(const reading *r, chain *c, mx_error *error) {
    if (!r->columns.counts_steps)
        return true;
    double count, last = c->last_count;
    const char *end = mx_scan_number(mx_table_text(r->table, r->columns.counter), '.', &count);
    if (!end || *end)
        return true;
    c->last_count = count;
    return ++c->counted == 1 || count > last || (count == last && c->counted > 2) ||
           mx_refuse(error, NULL,
                     "the %s goes from %.15g to %.15g; name the column that tells the chains apart "
                     "with --chain, or give each its own file. If this is one chain, choose the "
                     "observables with --columns",
                     r->columns.names[r->columns.counter], last, count);
}

static bool read_row(reading *r, mx_error *error) {
    const mx_columns *columns = &r->columns;
    if (!check_numbering(r, error))
        return at_line(r, error);
    r->rows++;
    for (size_t i = 0; i < columns->count; i++)
        if (!mx_table_number(r->table, columns->observables[i], &r->row[i], error))
            return r->width > 1 &&
                   mx_refuse(error, NULL, "%s, or leave the column out with --columns",
                             error->message);
    if (columns->states != MX_NO_COLUMN &&
        !mx_data_label(r->data, mx_table_text(r->table, columns->states), &r->row[columns->count],
                       error))
        return at_line(r, error);
    if (columns->chain != MX_NO_COLUMN && !find_chain(r, error))
        return at_line(r, error);
    chain *c = &mx_items(&r->chains, chain)[r->current];
    if (columns->time == MX_NO_COLUMN) {
        add_draw(r, c, r->row);
        return check_steps(r, c, error) || at_line(r, error);
    }
    double time;
    return mx_table_number(r->table, columns->time, &time, error) &&
           (add_timed(r, c, time, error) || at_line(r, error));
}

/* A column of numbers whose first cell is spoilt must not pass for text. */
static bool check_texts(const reading *r, int64_t first_line, mx_error *error) {
    for (size_t i = 0; i < r->columns.text_count; i++)
        if (mx_table_line(r->table) < first_line + CHECKED_LINES &&
            mx_holds_number(r->table, r->columns.texts[i]))
            return mx_refuse(error, NULL,
                             "%s:%lld: the column %s has text here and numbers below; correct it, "
                             "or leave the column out with --columns",
                             r->path, (long long)first_line, r->columns.names[r->columns.texts[i]]);
    return true;
}

/* With save_warmup, Stan writes the draws of its adaptation too, and they follow another law. */
static bool check_warmup(reading *r, mx_error *error) {
    int64_t line = mx_table_warmup_line(r->table);
    if (!line || mx_table_line(r->table) < line) {
        r->early_rows++;
        return true;
    }
    return r->early_rows <= r->data->request->warmup ||
           mx_refuse(error, NULL, "%s:%lld: Stan's warm-up ends here; add --warmup %lld", r->path,
                     (long long)line, (long long)r->early_rows);
}

static void remark_on_title(const reading *r) {
    int64_t line = mx_table_title_line(r->table);
    if (line)
        *mx_push(&r->data->remarks, const char *) =
            mx_format(&r->data->pool,
                      "Line %lld of %s was left out, as it holds neither a draw nor a name for "
                      "each column.",
                      (long long)line, r->path);
}

static bool read_rows(reading *r, mx_error *error) {
    int more = mx_table_next(r->table, error);
    if (more < 0)
        return false;
    bool ok = mx_choose_columns(r->data, r->table, more, &r->columns, &r->pool, error);
    r->width = r->columns.count + (r->columns.states != MX_NO_COLUMN);
    if (!ok || !start_chain(r, error)) {
        mx_error_prefix(error, "%s: ", r->path);
        return false;
    }
    remark_on_title(r);
    r->row = mx_new(&r->pool, double, r->width);
    for (int64_t first = mx_table_line(r->table); more > 0; more = mx_table_next(r->table, error))
        if (!check_texts(r, first, error) || !check_warmup(r, error) || !read_row(r, error))
            return false;
    for (size_t i = 0; i < mx_count(&r->chains, chain) && more == 0; i++) {
        chain *c = &mx_items(&r->chains, chain)[i];
        if (c->rows && !isnan(r->data->request->dt) && !hold_until(r, c, c->last_time, 1e-6, error))
            return false;
        flush(r, c);
    }
    return more == 0;
}

bool mx_data_read_table(mx_data *data, const char *path, mx_error *error) {
    /* A column's number could pass for one of its labels. */
    const char *states = data->request->states;
    const char *heading = states && states[strspn(states, "0123456789")] ? states : NULL;
    reading r = {.data = data,
                 .table = mx_table_open(path, (mx_table_hints){true, heading}, error),
                 .path = strcmp(path, "-") == 0 ? "standard input" : path};
    bool ok = r.table && read_rows(&r, error);
    mx_table_close(r.table);
    mx_bytes_free(&r.chains);
    mx_pool_free(&r.pool);
    return ok;
}
