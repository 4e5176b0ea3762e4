#include "analysis/columns.h"

#include "config/names.h"
#include "readers/cells.h"
#include "readers/number.h"

#include <stdlib.h>
#include <string.h>

static const char *const CHAIN_NAMES[] = {"chain", ".chain", "chain_id", "chain__", NULL};
/* Columns that count rows, as pandas, R, ArviZ and LAMMPS name them. Steps rise along a chain. */
static const char *const STEP_NAMES[] = {"draw", ".draw",    "iter",  "iteration", ".iteration",
                                         "step", "timestep", "sweep", NULL};
static const char *const INDEX_NAMES[] = {"", "unnamed: 0", "index", "time", NULL};

/* By its name, in any case if none has it exactly, or else by its number from 1. */
static bool find_column(const mx_columns *columns, size_t count, const char *name, size_t *column,
                        mx_error *error) {
    for (*column = 0; *column < count; ++*column)
        if (strcmp(columns->names[*column], name) == 0)
            return true;
    char *end;
    long number = strtol(name, &end, 10), alike = mx_find_word(columns->names, name);
    *column = (size_t)(alike >= 0 ? alike : *end ? -1 : number - 1);
    return *column < count || mx_refuse_name(error, "column", name, columns->names);
}

/* A repeated name gets its column's number, so that each column can be told from the others. */
static const char **name_columns(const mx_table *table, mx_pool *pool) {
    const char **names = mx_new(pool, const char *, mx_table_columns(table) + 1);
    mx_dictionary taken = {0};
    for (size_t i = 0; i < mx_table_columns(table); i++) {
        names[i] = mx_table_name(table, i);
        if (!names[i] || (i && !*names[i]))
            names[i] = mx_format(pool, "column_%zu", i + 1);
        while (mx_dictionary_add(&taken, names[i], pool) != i)
            names[i] = mx_format(pool, "%s_%zu", names[i], i + 1);
    }
    return names;
}

static bool find_roles(const mx_request *request, mx_columns *columns, size_t count,
                       mx_error *error) {
    const char *names[] = {request->chain, request->time, request->states};
    size_t *roles[] = {&columns->chain, &columns->time, &columns->states};
    for (size_t i = 0; i < MX_COUNT_OF(roles); i++) {
        *roles[i] = MX_NO_COLUMN;
        if (names[i] && !find_column(columns, count, names[i], roles[i], error))
            return false;
    }
    for (size_t i = 0; i < count && columns->chain == MX_NO_COLUMN; i++)
        if (i != columns->states && mx_find_word(CHAIN_NAMES, columns->names[i]) >= 0)
            columns->chain = i;
    return true;
}

bool mx_holds_number(mx_table *table, size_t column) {
    double value;
    mx_error ignored;
    return mx_table_number(table, column, &value, &ignored);
}

/* An empty cell, NaN and the like are missing numbers, and must be refused, as must 1,234. */
static bool holds_text(mx_table *table, size_t column) {
    const char *cell = mx_table_text(table, column);
    bool missing = !*cell || (mx_looks_numeric(cell) && !strpbrk(cell, "0123456789"));
    bool ambiguous = mx_has_thousands(cell, ',') || mx_has_thousands(cell, '.');
    return !missing && !ambiguous && !mx_holds_number(table, column);
}

/* Every column without a role, but for counters and text. */
static void choose_by_default(mx_data *data, mx_table *table, bool has_row, mx_columns *columns) {
    size_t count = mx_table_columns(table);
    for (size_t i = 0; i < count; i++) {
        if (i == columns->chain || i == columns->time || i == columns->states)
            continue;
        bool steps = count > 1 && mx_find_word(STEP_NAMES, columns->names[i]) >= 0;
        bool counter = steps || (count > 1 && mx_find_word(INDEX_NAMES, columns->names[i]) >= 0);
        bool text = count > 1 && !counter && has_row && holds_text(table, i);
        if (counter && !columns->counts_steps)
            columns->counter = i;
        columns->counts_steps |= steps;
        if (text)
            columns->texts[columns->text_count++] = i;
        if (!counter && !text)
            columns->observables[columns->count++] = i;
        else if (*columns->names[i] && !data->feeds)
            *mx_push(&data->remarks, const char *) =
                mx_format(&data->pool, "The column %s was left out, as %s.", columns->names[i],
                          text ? "text" : "a counter; --time or --columns would use it");
    }
}

static bool choose_by_name(const char *const *names, mx_columns *columns, size_t count,
                           mx_pool *pool, mx_error *error) {
    bool *chosen = mx_new(pool, bool, count);
    for (size_t column; *names; names++) {
        if (!find_column(columns, count, *names, &column, error))
            return false;
        if (!chosen[column])
            columns->observables[columns->count++] = column;
        chosen[column] = true;
    }
    return true;
}

static bool matches_earlier(const mx_data *data, const mx_columns *columns, mx_error *error) {
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->names[columns->observables[i]];
        if (mx_dictionary_find(&data->names, name) == data->names.count)
            return mx_refuse(error, NULL,
                             "the column %s is not in the earlier data; give every "
                             "file the same header, or choose with --columns",
                             name);
    }
    return columns->count == data->names.count ||
           mx_refuse(error, NULL,
                     "it has %zu of the %zu columns of the earlier data; choose the "
                     "common ones with --columns",
                     columns->count, data->names.count);
}

bool mx_choose_columns(mx_data *data, mx_table *table, bool has_row, mx_columns *columns,
                       mx_pool *pool, mx_error *error) {
    const mx_request *request = data->request;
    size_t count = mx_table_columns(table);
    *columns = (mx_columns){.names = name_columns(table, pool),
                            .counter = MX_NO_COLUMN,
                            .observables = mx_new(pool, size_t, count),
                            .texts = mx_new(pool, size_t, count)};
    if (!find_roles(request, columns, count, error))
        return false;
    if (!request->columns)
        choose_by_default(data, table, has_row, columns);
    else if (!choose_by_name(request->columns, columns, count, pool, error))
        return false;
    if (!columns->count && !request->states)
        return mx_refuse(error, NULL,
                         "no column is left to analyze, as each is a counter or begins with text; "
                         "name one with --columns or --states");
    return !data->feeds || matches_earlier(data, columns, error);
}
