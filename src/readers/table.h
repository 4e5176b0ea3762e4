/* A text table, read row by row in constant memory. It may have a byte-order mark, any line end,
   commas, semicolons (with decimal commas), tabs or spaces, quotes, `#` comments, empty rows, a
   title and a header. Every error names the file, the line and the remedy. */
#ifndef MX_READERS_TABLE_H
#define MX_READERS_TABLE_H

#include "base/pool.h"

#include <stdint.h>

typedef struct mx_table mx_table;

/* What helps to tell the header from the data. */
typedef struct {
    bool draws;             /* the rows are draws of the same quantities, so they look alike */
    const char *known_name; /* of a column, or NULL; a table of labels has no other sign */
} mx_table_hints;

/* Opens a file, or standard input for "-", and finds its layout. NULL on an error. */
mx_table *mx_table_open(const char *path, mx_table_hints hints, mx_error *error);
void mx_table_close(mx_table *table); /* accepts NULL */

size_t mx_table_columns(const mx_table *table);
/* NULL if the table has no header. */
const char *mx_table_name(const mx_table *table, size_t column);
/* The line above the first row, if it was passed over and the columns have no names; or 0. */
int64_t mx_table_title_line(const mx_table *table);
/* The line of Stan's comment that ends the warm-up, once it has been read; or 0. */
int64_t mx_table_warmup_line(const mx_table *table);

/* Moves to the next row: 1 if there is one, 0 at the end, -1 on an error such as a ragged row. */
int mx_table_next(mx_table *table, mx_error *error);
int64_t mx_table_line(const mx_table *table);
/* A cell of the current row, trimmed and unquoted. It lasts until the next row. */
const char *mx_table_text(mx_table *table, size_t column);
/* What stands before its first column, under a blank corner; "" if nothing does. */
const char *mx_table_row_name(mx_table *table);
/* Refuses text, an empty cell, NaN and infinity. */
bool mx_table_number(mx_table *table, size_t column, double *value, mx_error *error);

#endif
