/* Numbers texts from 0, in the order in which they first appear. */
#ifndef MX_ANALYSIS_DICTIONARY_H
#define MX_ANALYSIS_DICTIONARY_H

#include "base/bytes.h"
#include "base/pool.h"

/* Start with `{0}`. It grows within the pool that it is given. */
typedef struct {
    size_t count, capacity;
    const char **texts;
    struct mx_slot *slots; /* a hash table */
} mx_dictionary;

/* The text's number, or `count` if it has none. */
size_t mx_dictionary_find(const mx_dictionary *dictionary, const char *text);
/* The text's number, which it is given if it has none. */
size_t mx_dictionary_add(mx_dictionary *dictionary, const char *text, mx_pool *pool);

#endif
