#include "readers/cells.h"

#include "base/pool.h"
#include "readers/number.h"

#include <endian.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* Moves a quoted cell's text to where its quote was. Returns what follows, and sets its end. */
static char *unquote(char *cell, char **end) {
    char quote = *cell, *in = cell + 1, *out = cell;
    for (; *in && (*in != quote || *++in == quote); in++)
        *out++ = *in;
    *end = out;
    return in;
}

static bool pads(char c, char separator) {
    return c == ' ' || (c == '\t' && separator != '\t');
}

/* Cells are too short for strcspn to repay its start. */
static char *next_stop(char *at, char separator) {
    for (;; at++)
        if (*at == separator || ((unsigned char)*at <= '#' &&
                                 (!*at || *at == '#' || (*at == '\t' && separator == ' '))))
            return at;
}

bool mx_is_spreadsheet_error(const char *text) {
    static const char *const errors[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!"};
    for (size_t i = 0; i < MX_COUNT_OF(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

static bool begins_comment(const char *mark, const char *cell) {
    return mark > cell ? mx_is_blank(mark[-1]) : !mx_is_spreadsheet_error(mark);
}

size_t mx_split_cells(char *line, char separator, mx_bytes *cells) {
    size_t filled = 0;
    cells->size = 0;
    for (char *at = line, after = separator; after && after != '#'; at++) {
        while (pads(*at, separator))
            at++;
        char *cell = at, *end = NULL;
        if (*at == '"' || (*at == '\'' && strchr(at + 1, '\'')))
            at = unquote(cell, &end);
        char *rest = at;
        while (at = next_stop(at, separator), *at == '#' && !begins_comment(at, cell))
            at++;
        end = end ? (char *)memmove(end, rest, (size_t)(at - rest)) + (at - rest) : at;
        while (end > cell && mx_is_blank(end[-1]))
            end--;
        after = *at;
        *end = '\0';
        cell = mx_skip_blanks(cell);
        if (cells->capacity - cells->size > sizeof cell) /* mx_push would call memset */
            cells->size += sizeof cell;
        else
            mx_push(cells, char *);
        mx_items(cells, char *)[mx_count(cells, char *) - 1] = cell;
        filled = *cell ? mx_count(cells, char *) : filled;
    }
    return filled;
}

typedef signed char chunk __attribute__((vector_size(16)));

/* The first byte that parts cells or may need care: controls, blanks, quotes, `#`, the `=` of
   Excel's hint, and all beyond ASCII. NULL near the limit. Taking a chunk at a time spares the
   branch on a cell's length, which cannot be predicted. */
static char *end_of_plain(char *at, const char *limit, signed char separator) {
    for (chunk text; limit - at > (ptrdiff_t)sizeof text; at += sizeof text) {
        memcpy(&text, at, sizeof text);
        chunk stops = (text <= '\'') | (text == '=') | (text == separator);
        uint64_t halves[2];
        memcpy(halves, &stops, sizeof halves);
        if (halves[0] | halves[1]) {
            size_t half = !halves[0];
            return at + 8 * half + __builtin_ctzll(le64toh(halves[half])) / 8;
        }
    }
    return NULL;
}

bool mx_take_plain_row(mx_lines *lines, char separator, char **cells, size_t count) {
    char *at = lines->buffer.data + lines->at, *end = NULL;
    const char *limit = lines->buffer.data + lines->buffer.size;
    if (at == limit || *at == ',' || *at == ';') /* perhaps an empty row */
        return false;
    for (size_t i = 0; i < count; i++, at = end + 1) {
        cells[i] = at;
        end = end_of_plain(at, limit, (signed char)separator);
        if (!end || end == at || (i + 1 < count && *end != separator))
            return false;
    }
    if (!end || end[*end == '\r'] != '\n')
        return false;
    lines->at = (size_t)(at + (*end == '\r') - lines->buffer.data);
    lines->number++;
    for (size_t i = 1; i < count; i++)
        cells[i][-1] = '\0';
    *end = '\0';
    return true;
}

bool mx_looks_numeric(const char *cell) {
    static const char *const missing[] = {"nan", "inf", "infinity", "na", "n/a", "null"};
    if (mx_is_spreadsheet_error(cell) || strncmp(cell, "****", 4) == 0) /* Fortran's overflow */
        return true;
    cell += *cell == '-' || *cell == '+';
    for (size_t i = 0; i < MX_COUNT_OF(missing); i++)
        if (strcasecmp(cell, missing[i]) == 0)
            return true;
    return mx_is_digit(cell[*cell == '.' || *cell == ',']);
}

static bool is_number(const char *cell, char mark, double *value) {
    const char *end = mx_scan_number(cell, mark, value);
    return end && !*end;
}

char mx_decimal_mark_of(const char *cell) {
    const char *dot = strrchr(cell, '.'), *comma = strrchr(cell, ',');
    if (!dot && !comma)
        return 0;
    char last = !comma || (dot && dot > comma) ? '.' : ',', other = last == '.' ? ',' : '.';
    if (dot && comma)
        return mx_has_thousands(cell, other) ? last : 0;
    if (mx_has_thousands(cell, last))
        return strchr(cell, last) == strrchr(cell, last) ? 0 : other;
    return is_number(cell, last, &(double){0}) ? last : 0;
}

static bool read_without(const char *cell, char thousands, char mark, double *value) {
    mx_bytes digits = {0};
    for (; *cell; cell++)
        mx_bytes_add(&digits, cell, *cell != thousands);
    bool ok = is_number(digits.data, mark, value);
    mx_bytes_free(&digits);
    return ok;
}

const char *mx_read_cell(const char *cell, char *mark, double *value) {
    if (!*mark)
        *mark = mx_decimal_mark_of(cell);
    char own = *mark ? *mark : '.', other = own == '.' ? ',' : '.';
    if (!is_number(cell, own, value)) {
        if (!*cell)
            return "is empty; fill it in or remove the row";
        if (!mx_has_thousands(cell, other))
            return is_number(cell, other, value)
                       ? "has another decimal mark than the numbers before it; use one throughout"
                       : "is not a finite number; correct it or remove the row";
        if (mx_decimal_mark_of(cell) != own || !read_without(cell, other, own, value))
            return "could have a decimal mark or a thousands mark; write numbers as 1234.5";
    }
    return isfinite(*value) ? NULL : "is not a finite number; correct it or remove the row";
}
