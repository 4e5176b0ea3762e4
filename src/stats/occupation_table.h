/* The sparse table behind an mx_occupation: counts by block, kind and code. */
#ifndef MX_OCCUPATION_TABLE_H
#define MX_OCCUPATION_TABLE_H

#include "base/bytes.h"
#include "base/pool.h"

/* A key is block, kind and code. Kind 0 has the visits that end no counted transition, and a cell
   is its code. Kind 1 + l has the transitions over 2^l draws, coded as 256 from + to. */
enum { MX_KIND_SHIFT = 24, MX_BLOCK_SHIFT = 27 };

typedef struct {
    uint64_t key, count;
} mx_table_entry;

static inline uint64_t mx_kind_of(uint64_t key) {
    return key >> MX_KIND_SHIFT & 7;
}

/* Start with `{pool}`. */
typedef struct {
    mx_pool *pool;
    mx_table_entry *entries; /* by rising key */
    size_t size, capacity;
    size_t expected; /* the size that it may reach, or 0 if that is not known */
} mx_count_table;

/* The index of the first entry of a block or of any later one. */
size_t mx_count_table_find(const mx_count_table *table, uint64_t block);
/* Adds sorted entries of the last block, or of a later one. */
void mx_count_table_add(mx_count_table *table, const mx_table_entry *fresh, size_t count);
/* Joins every 2^halvings blocks into one. */
void mx_count_table_coarsen(mx_count_table *table, int halvings);
/* Keeps of each transition only the visit that ends it. */
void mx_count_table_unlink(mx_count_table *table);

/* Whole numbers are saved in as few bytes as they need. Malformed ones set `overrun`. */
void mx_save_number(uint64_t number, mx_bytes *out);
uint64_t mx_load_number(mx_cursor *saved);
enum { MX_NUMBER_BYTES = 10, MX_KEY_BYTES = 5 }; /* at most */

void mx_count_table_save(const mx_count_table *table, mx_bytes *out);
/* Fills an empty table. */
void mx_count_table_load(mx_count_table *table, mx_cursor *saved);

#endif
