#include "readers/sparse.h"

#include "readers/cells.h"
#include "readers/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    mx_entry entry;
    int64_t line;
} located;

typedef struct {
    mx_lines lines;
    mx_error *error;
    mx_matrix *matrix;
    bool array, pattern;
    double mirror; /* 1 for a symmetric matrix, -1 for a skew one, else 0 */
    double promised;
    char mark;
    mx_bytes cells, entries;
    size_t filled; /* cells of the current line */
} parser;

#define REFUSE(p, ...) mx_refuse_line((p)->error, (p)->lines.path, (p)->lines.number, __VA_ARGS__)

static const char *cell(const parser *p, size_t index) {
    return mx_items(&p->cells, char *)[index];
}

static void split_line(parser *p, char *line) {
    mx_plain_punctuation(line);
    line = mx_trim(line);
    const char *blank = strpbrk(line, " \t"), *comma = strchr(line, ',');
    bool by_commas = comma && (!blank || comma < blank) && !(p->array && p->matrix->rows);
    p->filled = mx_split_cells(line, strchr(line, ';') ? ';' : by_commas ? ',' : ' ', &p->cells);
}

/* Moves to the next line that is neither blank nor a comment. */
static int next_line(parser *p) {
    char *line;
    int status;
    while ((status = mx_lines_next(&p->lines, &line, p->error)) > 0) {
        char *first = line + strspn(line, " \t\"");
        if (strncasecmp(first, "%%MatrixMarket", 14) == 0 && !p->matrix->rows) {
            p->matrix->format = MX_MATRIX_MARKET;
            p->array = strcasestr(line, "array");
            p->pattern = strcasestr(line, "pattern");
            p->mirror = strcasestr(line, "skew") ? -1 : strcasestr(line, "symmetric") ? 1 : 0;
            if (strcasestr(line, "complex") || (p->array && p->pattern))
                return REFUSE(p, "this kind of matrix cannot be used; give real entries") - 1;
        }
        split_line(p, line);
        if (p->filled && *cell(p, 0) != '%')
            break;
    }
    return status;
}

static bool read_number(parser *p, size_t index, double *value) {
    const char *fault = mx_read_cell(cell(p, index), &p->mark, value);
    return !fault || REFUSE(p, "'%.40s' %s", cell(p, index), fault);
}

static bool read_whole(parser *p, size_t index, const char *what, double least, double most,
                       double *value) {
    return read_number(p, index, value) &&
           ((*value >= least && *value <= most && *value == floor(*value)) ||
            REFUSE(p, "%s is %.40s; it must be a whole number from %.0f to %.0f", what,
                   cell(p, index), least, most));
}

static bool read_sizes(parser *p) {
    bool edges = p->matrix->format == MX_EDGE_LIST;
    size_t wanted = edges || p->array ? 2 : 3;
    double rows = 0, columns = 0;
    if (p->filled != wanted)
        return REFUSE(p, "the line of sizes needs %zu numbers", wanted);
    if (!read_whole(p, 0, "the number of rows", 1, MX_MAX_MATRIX_ROWS, &rows) ||
        !read_whole(p, edges ? 0 : 1, "the number of columns", 1, MX_MAX_MATRIX_ROWS, &columns) ||
        (!p->array && !read_whole(p, wanted - 1, "the number of entries", 0, MX_MAX_MATRIX_ENTRIES,
                                  &p->promised)))
        return false;
    if (p->mirror && rows != columns)
        return REFUSE(p, "a symmetric matrix must be square");
    if (p->array)
        p->promised = p->mirror ? rows * (rows + p->mirror) / 2 : rows * columns;
    p->matrix->rows = (int64_t)rows;
    p->matrix->columns = (int64_t)columns;
    return p->promised <= MX_MAX_MATRIX_ENTRIES ||
           REFUSE(p, "a matrix may have %.0e entries", MX_MAX_MATRIX_ENTRIES);
}

/* `place` is where an array's next value goes: it runs down the columns. */
static bool read_entry(parser *p, mx_entry *place) {
    size_t wanted = p->array ? 1 : p->pattern ? 2 : 3;
    double row = place->row + 1, column = place->column + 1, value = 1;
    if (p->filled != wanted)
        return REFUSE(p, "this line has %zu numbers, and an entry needs %zu", p->filled, wanted);
    if ((!p->array && !(read_whole(p, 0, "the row", 1, (double)p->matrix->rows, &row) &&
                        read_whole(p, 1, "the column", 1, (double)p->matrix->columns, &column))) ||
        (!p->pattern && !read_number(p, wanted - 1, &value)))
        return false;
    int32_t i = (int32_t)row - 1, j = (int32_t)column - 1;
    *mx_push(&p->entries, located) = (located){{i, j, value}, p->lines.number};
    if (p->mirror && i != j)
        *mx_push(&p->entries, located) = (located){{j, i, p->mirror * value}, p->lines.number};
    if (++place->row == p->matrix->rows) {
        place->column++;
        place->row = p->mirror ? place->column + (p->mirror < 0) : 0;
    }
    return true;
}

static bool read_entries(parser *p) {
    mx_entry place = {.row = p->mirror < 0};
    int64_t sizes_line = p->lines.number, count = 0;
    int status;
    for (; (status = next_line(p)) > 0; count++) {
        if (count == p->promised)
            return REFUSE(p, "line %" PRId64 " promises only %.0f entries; correct the count",
                          sizes_line, p->promised);
        if (!read_entry(p, &place))
            return false;
    }
    return status == 0 &&
           (count == p->promised || mx_refuse_line(p->error, p->lines.path, sizes_line,
                                                   "%.0f entries are promised and %" PRId64
                                                   " follow; the file may be cut short",
                                                   p->promised, count));
}

static int by_place(const void *a, const void *b) {
    const located *x = a, *y = b;
    if (x->entry.row != y->entry.row)
        return x->entry.row < y->entry.row ? -1 : 1;
    if (x->entry.column != y->entry.column)
        return x->entry.column < y->entry.column ? -1 : 1;
    return (x->line > y->line) - (x->line < y->line);
}

static bool sort_entries(parser *p, mx_pool *pool) {
    located *read = mx_items(&p->entries, located);
    size_t count = mx_count(&p->entries, located);
    if (count)
        qsort(read, count, sizeof *read, by_place);
    mx_entry *entries = mx_new(pool, mx_entry, count);
    int64_t *lines = mx_new(pool, int64_t, p->matrix->rows);
    for (size_t i = 0; i < count; i++) {
        mx_entry entry = read[i].entry;
        if (i && entry.row == read[i - 1].entry.row && entry.column == read[i - 1].entry.column)
            return mx_refuse_line(p->error, p->lines.path, read[i].line,
                                  "the entry %d %d repeats line %" PRId64 "; give it once%s",
                                  entry.row + 1, entry.column + 1, read[i - 1].line,
                                  p->mirror ? ", in either order" : "");
        if (!lines[entry.row])
            lines[entry.row] = read[i].line;
        if (entry.value != 0)
            entries[p->matrix->count++] = entry;
    }
    p->matrix->entries = entries;
    p->matrix->lines = lines;
    return true;
}

/* Moves past any title. An edge list shows itself by a row of two numbers above a row of three. */
static bool find_format(parser *p, const char *path, bool edge_lists) {
    int status;
    while ((status = next_line(p)) > 0 && !mx_looks_numeric(cell(p, 0)))
        continue;
    if (status <= 0 || p->matrix->format == MX_MATRIX_MARKET || !edge_lists || p->filled != 2)
        return status >= 0 && (status > 0 || p->matrix->format != MX_MATRIX_MARKET ||
                               REFUSE(p, "the line of sizes is missing"));
    int64_t sizes_line = p->lines.number;
    if ((status = next_line(p)) <= 0 || p->filled != 3)
        return status >= 0;
    p->matrix->format = MX_EDGE_LIST;
    p->mirror = 1;
    mx_lines_close(&p->lines);
    if (!mx_lines_open(&p->lines, path, p->error))
        return false;
    while ((status = next_line(p)) > 0 && p->lines.number < sizes_line)
        continue;
    return status >= 0;
}

bool mx_read_sparse(const char *path, bool edge_lists, mx_matrix *matrix, mx_pool *pool,
                    mx_error *error) {
    *matrix = (mx_matrix){.format = MX_DENSE_TABLE};
    parser p = {.error = error, .matrix = matrix};
    bool ok = mx_lines_open(&p.lines, path, error) && find_format(&p, path, edge_lists) &&
              (matrix->format == MX_DENSE_TABLE ||
               (read_sizes(&p) && read_entries(&p) && sort_entries(&p, pool)));
    mx_lines_close(&p.lines);
    mx_bytes_free(&p.cells);
    mx_bytes_free(&p.entries);
    return ok;
}
