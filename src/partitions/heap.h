/* A binary heap in an mx_bytes, and a priority queue of positive keys that stays in cache. */
#ifndef MX_HEAP_H
#define MX_HEAP_H

#include "base/bytes.h"

typedef struct {
    double key;
    uint32_t item;
} mx_entry;

/* Whether x leaves the heap before y. */
typedef bool mx_precedes(void *context, mx_entry x, mx_entry y);

/* Adds an entry to the heap of the first `at` entries, which has room for it. */
static inline void mx_heap_raise(mx_entry *entries, size_t at, mx_entry entry,
                                 mx_precedes *precedes, void *context) {
    for (; at > 0 && precedes(context, entry, entries[(at - 1) / 2]); at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static inline void mx_heap_push(mx_bytes *heap, mx_entry entry, mx_precedes *precedes,
                                void *context) {
    size_t at = mx_count(heap, mx_entry);
    mx_heap_raise(mx_push(heap, mx_entry) - at, at, entry, precedes, context);
}

/* The heap must not be empty. */
static inline mx_entry mx_heap_pop(mx_bytes *heap, mx_precedes *precedes, void *context) {
    heap->size -= sizeof(mx_entry);
    size_t count = mx_count(heap, mx_entry), at = 0;
    mx_entry *entries = mx_items(heap, mx_entry), first = entries[0], last = entries[count];
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += precedes(context, entries[child + 1], entries[child]); /* at worst, `last` */
        if (!precedes(context, entries[child], last))
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return first;
}

/* Keys in (0, 1], largest first. Each narrow band of keys has a heap of its own. */
typedef struct {
    int band_bits;  /* an octave has 2^band_bits bands */
    mx_bytes heaps; /* of mx_bytes, by falling key */
    size_t top;     /* the bands before it are empty */
} mx_bands;

/* An empty queue, whose bands hold some thousand entries when `most` are spread over an octave. */
mx_bands mx_bands_new(double most);
void mx_bands_push(mx_bands *queue, mx_entry entry);
/* The heap of the top band, whose first entry has the largest key; NULL if the queue is empty. It
   lasts until the queue changes. */
mx_bytes *mx_bands_top(mx_bands *queue);
/* Moves every entry whose key is `least` or more to an array of mx_entry. */
void mx_bands_take(mx_bands *queue, double least, mx_bytes *taken);
void mx_bands_free(mx_bands *queue);

#endif
