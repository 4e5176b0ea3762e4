#include "readers/matrix.h"

#include "base/hash.h"
#include "readers/cells.h"
#include "readers/lines.h"
#include "readers/sparse.h"
#include "readers/table.h"

typedef struct {
    size_t columns;
    mx_bytes values, lines; /* row by row; and the line of each row */
} dense;

static bool read_rows(mx_table *table, const char *path, dense *out, mx_error *error) {
    int status;
    size_t labels = 0; /* 1 if the first column names the rows */
    while ((status = mx_table_next(table, error)) > 0) {
        if (!out->lines.size) {
            const char *corner = mx_table_text(table, 0);
            labels = mx_table_columns(table) > 1 && *corner && !mx_looks_numeric(corner);
            out->columns = mx_table_columns(table) - labels;
        }
        if (mx_count(&out->values, double) + out->columns > (size_t)MX_MAX_MATRIX_ENTRIES)
            return mx_refuse_line(
                error, path, mx_table_line(table),
                "a table may have %.0e entries; use Matrix Market for a sparse one",
                MX_MAX_MATRIX_ENTRIES);
        *mx_push(&out->lines, int64_t) = mx_table_line(table);
        double *row = mx_bytes_add(&out->values, NULL, out->columns * sizeof *row);
        for (size_t j = 0; j < out->columns; j++)
            if (!mx_table_number(table, labels + j, &row[j], error))
                return false;
    }
    return status == 0 &&
           (out->lines.size || mx_refuse(error, NULL, "%s has no rows of numbers", path));
}

static bool read_dense(const char *path, dense *out, mx_error *error) {
    mx_table *table = mx_table_open(path, (mx_table_hints){0}, error);
    bool ok = table && read_rows(table, path, out, error);
    mx_table_close(table);
    return ok;
}

static void free_dense(dense *table) {
    mx_bytes_free(&table->values);
    mx_bytes_free(&table->lines);
}

static void keep_nonzero(const dense *table, mx_matrix *matrix, mx_pool *pool) {
    const double *values = mx_items(&table->values, double);
    size_t count = mx_count(&table->values, double), nonzero = 0;
    for (size_t i = 0; i < count; i++)
        nonzero += values[i] != 0;
    mx_entry *entries = mx_new(pool, mx_entry, nonzero);
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0)
            entries[matrix->count++] =
                (mx_entry){(int32_t)(i / table->columns), (int32_t)(i % table->columns), values[i]};
    matrix->entries = entries;
    matrix->rows = (int64_t)mx_count(&table->lines, int64_t);
    matrix->columns = (int64_t)table->columns;
    matrix->lines = mx_copy(pool, table->lines.data, table->lines.size);
}

bool mx_read_matrix(const char *path, bool edge_lists, mx_matrix *matrix, mx_pool *pool,
                    mx_error *error) {
    dense table = {0};
    bool ok = mx_read_sparse(path, edge_lists, matrix, pool, error);
    if (ok && matrix->format == MX_DENSE_TABLE && (ok = read_dense(path, &table, error)))
        keep_nonzero(&table, matrix, pool);
    free_dense(&table);
    uint64_t shape = mx_hash_word((uint64_t)matrix->rows, (uint64_t)matrix->columns);
    if (ok)
        matrix->digest = mx_hash_bytes(shape, matrix->entries, matrix->count * sizeof(mx_entry));
    return ok;
}

bool mx_read_vector(const char *path, mx_vector *vector, const int64_t **lines, mx_pool *pool,
                    mx_error *error) {
    dense table = {0};
    bool ok = read_dense(path, &table, error);
    size_t rows = mx_count(&table.lines, int64_t), count = mx_count(&table.values, double);
    if (ok && rows > 1 && table.columns > 1)
        ok = mx_refuse_line(error, path, *mx_items(&table.lines, int64_t),
                            "this table has %zu rows of %zu numbers; give one row or one column",
                            rows, table.columns);
    if (ok) {
        int64_t *each = mx_new(pool, int64_t, count);
        for (size_t i = 0; i < count; i++)
            each[i] = mx_items(&table.lines, int64_t)[rows > 1 ? i : 0];
        *vector = (mx_vector){count, mx_copy(pool, table.values.data, table.values.size)};
        *lines = each;
    }
    free_dense(&table);
    return ok;
}
