#include "partitions/heap.h"

#include <math.h>
#include <string.h>

mx_queue mx_queue_new(double most) {
    return (mx_queue){.band_bits = ilogb(fmin(fmax(most / 1024, 1), 16384))};
}

static bool larger(void *context, mx_entry x, mx_entry y) {
    (void)context;
    return x.key > y.key;
}

/* Positive doubles are ordered like their bits. */
static size_t band_of(const mx_queue *queue, double key) {
    const uint64_t two = 0x4000000000000000;
    uint64_t bits;
    memcpy(&bits, &key, sizeof bits);
    return (two - bits) >> (52 - queue->band_bits);
}

void mx_queue_push(mx_queue *queue, mx_entry entry) {
    size_t band = band_of(queue, entry.key), count = mx_count(&queue->bands, mx_bytes);
    if (band >= count)
        mx_bytes_add(&queue->bands, NULL, (band + 1 - count) * sizeof(mx_bytes));
    if (band < queue->top)
        queue->top = band;
    mx_heap_push(&mx_items(&queue->bands, mx_bytes)[band], entry, larger, NULL);
}

const mx_bytes *mx_queue_top(mx_queue *queue) {
    for (; queue->top < mx_count(&queue->bands, mx_bytes); queue->top++) {
        mx_bytes *band = &mx_items(&queue->bands, mx_bytes)[queue->top];
        if (band->size)
            return band;
        mx_bytes_free(band);
    }
    return NULL;
}

mx_entry mx_queue_pop(mx_queue *queue) {
    return mx_heap_pop(&mx_items(&queue->bands, mx_bytes)[queue->top], larger, NULL);
}

void mx_queue_free(mx_queue *queue) {
    for (size_t band = 0; band < mx_count(&queue->bands, mx_bytes); band++)
        mx_bytes_free(&mx_items(&queue->bands, mx_bytes)[band]);
    mx_bytes_free(&queue->bands);
}
