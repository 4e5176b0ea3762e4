#include "stats/occupation_table.h"

#include <string.h>

static void reserve(mx_count_table *table, size_t more) {
    if (table->size + more <= table->capacity)
        return;
    table->capacity = MX_MAX(2 * table->capacity, table->size + more);
    if (table->size + more <= table->expected)
        table->capacity = table->expected;
    mx_table_entry *entries = mx_new(table->pool, mx_table_entry, table->capacity);
    if (table->size)
        memcpy(entries, table->entries, table->size * sizeof *entries);
    table->entries = entries;
}

size_t mx_count_table_find(const mx_count_table *table, uint64_t block) {
    size_t low = 0, high = table->size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->entries[middle].key >> MX_BLOCK_SHIFT < block)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void mx_count_table_add(mx_count_table *table, const mx_table_entry *fresh, size_t count) {
    if (!count)
        return;
    size_t start = mx_count_table_find(table, fresh->key >> MX_BLOCK_SHIFT);
    size_t old = table->size - start;
    reserve(table, count);
    mx_table_entry *out = table->entries + start;
    const mx_table_entry *kept = memmove(out + count, out, old * sizeof *out);
    const mx_table_entry *kept_end = kept + old, *fresh_end = fresh + count;
    while (kept < kept_end && fresh < fresh_end) { /* without branches, which would be guesswork */
        uint64_t keeps = kept->key <= fresh->key, takes = fresh->key <= kept->key;
        *out++ = (mx_table_entry){MX_MIN(kept->key, fresh->key),
                                  keeps * kept->count + takes * fresh->count};
        kept += keeps;
        fresh += takes;
    }
    size_t rest = (size_t)((kept_end - kept) + (fresh_end - fresh));
    memmove(out, kept < kept_end ? kept : fresh, rest * sizeof *out);
    table->size = (size_t)(out - table->entries) + rest;
}

/* Empties the table, and returns a copy of what it held. */
static mx_count_table take_all(mx_count_table *table, mx_pool *scratch) {
    mx_count_table old = {.size = table->size};
    if (old.size)
        old.entries = mx_copy(scratch, table->entries, old.size * sizeof *old.entries);
    table->size = 0;
    return old;
}

void mx_count_table_coarsen(mx_count_table *table, int halvings) {
    mx_pool scratch = {0};
    mx_count_table old = take_all(table, &scratch);
    for (size_t start = 0, end = 0; start < old.size; start = end) {
        uint64_t block = old.entries[start].key >> MX_BLOCK_SHIFT;
        for (; end < old.size && old.entries[end].key >> MX_BLOCK_SHIFT == block; end++)
            old.entries[end].key -= (block - (block >> halvings)) << MX_BLOCK_SHIFT;
        mx_count_table_add(table, old.entries + start, end - start);
    }
    mx_pool_free(&scratch);
}

void mx_count_table_unlink(mx_count_table *table) {
    mx_pool scratch = {0};
    mx_count_table old = take_all(table, &scratch);
    for (size_t i = 0; i < old.size; i++) {
        uint64_t key = old.entries[i].key, visit = key >> MX_BLOCK_SHIFT << MX_BLOCK_SHIFT;
        if (mx_kind_of(key) <= 1)
            mx_count_table_add(table, &(mx_table_entry){visit | (key & 255), old.entries[i].count},
                               1);
    }
    mx_pool_free(&scratch);
}

/* Seven bits a byte, the lowest first; a set top bit announces more. */
static char *put_number(char *out, uint64_t number) {
    for (; number > 127; number >>= 7)
        *out++ = (char)(number | 128);
    *out++ = (char)number;
    return out;
}

void mx_save_number(uint64_t number, mx_bytes *out) {
    char bytes[MX_NUMBER_BYTES];
    mx_bytes_add(out, bytes, (size_t)(put_number(bytes, number) - bytes));
}

uint64_t mx_load_number(mx_cursor *saved) {
    uint64_t number = 0;
    for (size_t i = 0; i < MX_MIN(saved->size, MX_NUMBER_BYTES); i++) {
        number |= (uint64_t)(saved->data[i] & 127) << 7 * i;
        if (!(saved->data[i] & 128)) {
            saved->data += i + 1;
            saved->size -= i + 1;
            return number;
        }
    }
    *saved = (mx_cursor){.overrun = true};
    return 0;
}

/* Keys are saved as their differences, by batches so that little room is set aside in vain. */
void mx_count_table_save(const mx_count_table *table, mx_bytes *out) {
    enum { BATCH = 256 };
    mx_save_number(table->size, out);
    uint64_t key = 0;
    for (size_t first = 0; first < table->size; first += BATCH) {
        char bytes[BATCH * 2 * MX_NUMBER_BYTES], *end = bytes;
        for (size_t i = first; i < MX_MIN(table->size, first + BATCH); i++) {
            end = put_number(end, table->entries[i].key - key);
            end = put_number(end, table->entries[i].count);
            key = table->entries[i].key;
        }
        mx_bytes_add(out, bytes, (size_t)(end - bytes));
    }
}

void mx_count_table_load(mx_count_table *table, mx_cursor *saved) {
    uint64_t size = mx_load_number(saved), key = 0;
    if (size > saved->size) {
        saved->overrun = true;
        return;
    }
    reserve(table, size);
    while (table->size < size) {
        key += mx_load_number(saved);
        table->entries[table->size++] = (mx_table_entry){key, mx_load_number(saved)};
    }
}
