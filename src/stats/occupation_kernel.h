/* The loops over labels that take most of the time of counting them. */
#ifndef MX_OCCUPATION_KERNEL_H
#define MX_OCCUPATION_KERNEL_H

#include "base/isa.h"

#include <stddef.h>
#include <stdint.h>

/* Code i is labels[i step] + scale labels[i step - lag]. */
typedef struct {
    const uint32_t *labels;
    size_t count, step, lag;
    uint32_t scale;
} mx_codes;

static inline uint32_t mx_code(mx_codes codes, size_t i) {
    const uint32_t *label = codes.labels + i * codes.step;
    return *label + codes.scale * *(label - codes.lag);
}

typedef struct {
    /* Turns labels into integers, and returns the bits that are set in any of them. */
    uint32_t (*convert)(const double *labels, size_t count, uint32_t *out);
    /* Adds one to table[code] for each of the codes, which are below `kinds`. */
    void (*count)(mx_codes codes, uint32_t kinds, uint32_t *table);
} mx_occupation_kernel;

MX_ISA_DECLARE(const mx_occupation_kernel, mx_occupation_kernel);

#endif
