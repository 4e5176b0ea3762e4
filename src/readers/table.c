#include "readers/table.h"

#include "readers/cells.h"
#include "readers/layout.h"
#include "readers/lines.h"

#include <string.h>
#include <strings.h>

/* The layout is found from this many lines, or from fewer if they are long. */
enum { SAMPLE_LINES = 64, SAMPLE_BYTES = 1 << 20, FEWEST_LINES = 4 };

struct mx_table {
    mx_lines lines;
    mx_layout layout;
    mx_sample_line sample[SAMPLE_LINES];
    size_t sampled, next; /* the sample's lines are given out first */
    int64_t line, warmup_line;
    mx_bytes cells, comment;
    mx_pool pool;
};

static void note_comment(mx_table *table, const char *text) {
    static const char fields[] = "! FIELDS "; /* PLUMED's header, above its other #! lines */
    if (strcmp(text, " Adaptation terminated") == 0)
        table->warmup_line = table->lines.number;
    if (table->sampled == SAMPLE_LINES || strncmp(text, "! SET ", 6) == 0)
        return;
    table->comment.size = 0;
    mx_bytes_print(&table->comment, "%s",
                   text + (strncmp(text, fields, strlen(fields)) == 0 ? strlen(fields) : 0));
}

/* The next line that holds anything but separators and is no comment. */
static int next_content(mx_table *table, char **line, mx_error *error) {
    int status;
    while ((status = mx_lines_next(&table->lines, line, error)) > 0) {
        if (table->lines.beyond_ascii)
            mx_plain_punctuation(*line);
        if (**line == '@' && !table->sampled) { /* the preamble of GROMACS and Grace */
            table->comment.size = 0;
            continue;
        }
        if (**line >= '-' && **line != ';' && (**line | 0x20) != 's') /* most rows */
            break;
        if (table->sampled && strcmp(*line, "\"\"") == 0) /* pandas' NaN in a single column */
            break;
        const char *first = *line + strspn(*line, " \t,;\"");
        if (*first == '#' && !mx_is_spreadsheet_error(first) &&
            !(first > *line && strchr(",;", first[-1])))
            note_comment(table, first + strspn(first, "#"));
        else if (*first && strncasecmp(first, "sep=", 4) != 0) /* Excel's hint */
            break;
    }
    return status;
}

static bool read_sample(mx_table *table, mx_error *error) {
    int status = 1;
    for (size_t bytes = 0; table->sampled < (bytes < SAMPLE_BYTES ? SAMPLE_LINES : FEWEST_LINES);) {
        char *line;
        table->comment.size = 0;
        if ((status = next_content(table, &line, error)) <= 0)
            break;
        const mx_bytes *comment = &table->comment;
        table->sample[table->sampled++] = (mx_sample_line){
            mx_copy(&table->pool, line, strlen(line)),
            comment->size ? mx_copy(&table->pool, comment->data, comment->size) : NULL,
            table->lines.number};
        bytes += strlen(line);
    }
    return status >= 0 &&
           (table->sampled ||
            mx_refuse(error, NULL, "%s has no rows; give a table of numbers", table->lines.path));
}

static size_t row_length(const mx_table *table) {
    return table->layout.skipped + table->layout.columns;
}

mx_table *mx_table_open(const char *path, mx_table_hints hints, mx_error *error) {
    mx_pool pool = {0};
    mx_table *table = mx_new(&pool, mx_table, 1);
    table->pool = pool;
    if (mx_lines_open(&table->lines, mx_format(&table->pool, "%s", path), error) &&
        read_sample(table, error) &&
        mx_find_layout(table->lines.path, table->sample, table->sampled, hints, &table->layout,
                       &table->pool, error)) {
        table->next = table->layout.first_row;
        mx_bytes_add(&table->cells, NULL, row_length(table) * sizeof(char *));
        return table;
    }
    mx_table_close(table);
    return NULL;
}

void mx_table_close(mx_table *table) {
    if (!table)
        return;
    mx_lines_close(&table->lines);
    mx_bytes_free(&table->cells);
    mx_bytes_free(&table->comment);
    mx_pool pool = table->pool;
    mx_pool_free(&pool);
}

size_t mx_table_columns(const mx_table *table) {
    return table->layout.columns;
}

const char *mx_table_name(const mx_table *table, size_t column) {
    return table->layout.names ? table->layout.names[column] : NULL;
}

int64_t mx_table_title_line(const mx_table *table) {
    const mx_layout *layout = &table->layout;
    return layout->first_row && !layout->names ? table->sample[layout->first_row - 1].number : 0;
}

int64_t mx_table_warmup_line(const mx_table *table) {
    return table->warmup_line;
}

int mx_table_next(mx_table *table, mx_error *error) {
    const mx_layout *layout = &table->layout;
    size_t wanted = row_length(table);
    char *line;
    if (table->next < table->sampled) {
        line = (char *)table->sample[table->next].text;
        table->line = table->sample[table->next++].number;
    } else if (mx_take_plain_row(&table->lines, layout->separator, mx_items(&table->cells, char *),
                                 wanted)) {
        table->line = table->lines.number;
        return 1;
    } else {
        int status = next_content(table, &line, error);
        if (status <= 0)
            return status;
        table->line = table->lines.number;
    }
    size_t filled = mx_split_cells(line, layout->separator, &table->cells);
    /* An empty last cell is there if its separator is, and is refused where it is read. */
    size_t present = layout->separator == ' ' && filled ? filled : mx_count(&table->cells, char *);
    if (filled <= wanted && present >= wanted)
        return 1;
    mx_refuse_line(error, table->lines.path, table->line,
                   "this row has %zu cells, and the others have %zu; complete it or remove it",
                   filled, wanted);
    return -1;
}

int64_t mx_table_line(const mx_table *table) {
    return table->line;
}

const char *mx_table_text(mx_table *table, size_t column) {
    return mx_items(&table->cells, char *)[table->layout.skipped + column];
}

const char *mx_table_row_name(mx_table *table) {
    size_t skipped = table->layout.skipped;
    return skipped ? mx_items(&table->cells, char *)[skipped - 1] : "";
}

bool mx_table_number(mx_table *table, size_t column, double *value, mx_error *error) {
    const char *cell = mx_table_text(table, column), *name = mx_table_name(table, column);
    const char *fault = mx_read_cell(cell, &table->layout.mark, value);
    if (fault && table->sampled == 1 && !mx_looks_numeric(cell))
        fault = "is not a number; if this line is a header, there are no rows below it";
    return !fault || mx_refuse_line(error, table->lines.path, table->line,
                                    "'%.40s' in column %zu%s%.40s%s %s", cell,
                                    table->layout.skipped + column + 1, name ? " (" : "",
                                    name ? name : "", name ? ")" : "", fault);
}
