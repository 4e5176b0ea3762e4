/* A text table, read row by row in constant memory. It may have a byte-order mark, any line end,
   commas, semicolons (with decimal commas), tabs or spaces, quotes, `#` comments, empty rows, a
   title and a header. Every error names the file, the line and the remedy. */
#ifndef MX_READERS_TABLE_H
#define MX_READERS_TABLE_H

#include "base/pool.h"

#include <stdint.h>

typedef struct mx_table mx_table;

/* Opens a file, or standard input for "-", and finds its layout. NULL on an error. A table of
   labels alone has no numbers by which to tell its header, so `known_name`, unless NULL, is a word
   that marks the header where it appears. */
mx_table *mx_table_open(const char *path, const char *known_name, mx_error *error);
void mx_table_close(mx_table *table); /* accepts NULL */

size_t mx_table_columns(const mx_table *table);
/* NULL if the table has no header. */
const char *mx_table_name(const mx_table *table, size_t column);

/* Moves to the next row: 1 if there is one, 0 at the end, -1 on an error such as a ragged row. */
int mx_table_next(mx_table *table, mx_error *error);
int64_t mx_table_line(const mx_table *table);
/* A cell of the current row, trimmed and unquoted. It lasts until the next row. */
const char *mx_table_text(mx_table *table, size_t column);
/* Refuses text, an empty cell, NaN and infinity. */
bool mx_table_number(mx_table *table, size_t column, double *value, mx_error *error);

#endif
