/* libFuzzer's entry. The first byte chooses a parser, and the rest is the file that it reads. */
#include "config/config.h"
#include "readers/matrix.h"
#include "readers/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_table(const char *path, mx_error *error) {
    mx_table *table = mx_table_open(path, (mx_table_hints){true, "state"}, error);
    int status = -1;
    while (table && (status = mx_table_next(table, error)) > 0)
        continue;
    mx_table_close(table);
    return status == 0;
}

static bool read_matrix(const char *path, mx_pool *pool, mx_error *error) {
    mx_matrix matrix;
    if (!mx_read_matrix(path, true, &matrix, pool, error))
        return false;
    for (const mx_entry *entry = matrix.entries; entry < matrix.entries + matrix.count; entry++)
        if (entry->row < 0 || entry->row >= matrix.rows || entry->column < 0 ||
            entry->column >= matrix.columns || !isfinite(entry->value))
            abort();
    return true;
}

static bool read_config(const char *path, mx_error *error) {
    mx_config config;
    bool ok = mx_config_read(&(mx_config_source){.path = path}, &config, error);
    for (size_t s = 0; s < config.study_count; s++) {
        mx_point point = mx_unfold_point(&config.studies[s], config.studies[s].points);
        config.studies[s].task->needs(&point);
    }
    mx_config_free(&config);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    int descriptor = memfd_create("input", 0);
    if (write(descriptor, data + 1, size - 1) != (ssize_t)size - 1)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    mx_pool pool = {0};
    mx_error error = {0};
    bool ok = *data == 't'   ? read_table(path, &error)
              : *data == 'm' ? read_matrix(path, &pool, &error)
              : *data == 'v'
                  ? mx_read_vector(path, &(mx_vector){0}, &(const int64_t *){0}, &pool, &error)
                  : read_config(path, &error);
    if (!ok && (error.status != MX_BAD_INPUT || !*error.message))
        abort();
    mx_pool_free(&pool);
    close(descriptor);
    return 0;
}
