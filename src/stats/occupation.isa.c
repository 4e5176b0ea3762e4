/* Compilers turn the inner loops of fixed length into vector instructions. */
#include "base/lanes.h"
#include "base/pool.h"
#include "stats/occupation_kernel.h"

#include <string.h>

enum { BYTES = 4 * MX_LANES, RUN = 128 * BYTES /* a byte can count its lane's share of these */ };

static uint32_t convert(const double *restrict labels, size_t count, uint32_t *restrict out) {
    uint32_t lanes[MX_LANES] = {0}, any = 0;
    size_t i = 0;
    for (; i + MX_LANES <= count; i += MX_LANES)
        for (int j = 0; j < MX_LANES; j++)
            lanes[j] |= out[i + j] = (uint32_t)(int32_t)labels[i + j];
    for (; i < count; i++)
        any |= out[i] = (uint32_t)labels[i];
    for (int j = 0; j < MX_LANES; j++)
        any |= lanes[j];
    return any;
}

MX_INLINE void narrow(mx_codes codes, size_t step, uint8_t *restrict bytes) {
    codes.step = step;
    size_t i = 0;
    for (; step <= 2 && i + BYTES < codes.count; i += BYTES)
        for (int j = 0; j < BYTES; j++)
            bytes[i + j] = (uint8_t)mx_code(codes, i + j);
    for (; i < codes.count; i++)
        bytes[i] = (uint8_t)mx_code(codes, i);
}

static uint32_t count_equal(const uint8_t *bytes, size_t count, uint8_t code) {
    typedef int8_t vector MX_VECTOR_OF;
    typedef uint8_t counters MX_VECTOR_OF;
    counters found = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += BYTES)
        found -= (counters)(*(const vector *)(bytes + i) == (int8_t)code);
    uint32_t total = 0;
    for (int j = 0; j < BYTES; j++)
        total += found[j];
    return total;
}

/* With few kinds, each increment of a table would wait for an earlier one. It is faster to look
   through the codes once for each kind. */
static void count_few(mx_codes codes, uint32_t kinds, uint32_t *table) {
    _Alignas(BYTES) uint8_t bytes[RUN + BYTES];
    for (size_t done = 0; done < codes.count; done += RUN) {
        mx_codes run = codes;
        run.labels += done * codes.step;
        run.count = MX_MIN(codes.count - done, RUN);
        if (run.step == 1)
            narrow(run, 1, bytes);
        else if (run.step == 2)
            narrow(run, 2, bytes);
        else
            narrow(run, run.step, bytes);
        memset(bytes + run.count, UINT8_MAX, BYTES); /* no code */
        for (uint32_t code = 0; code < kinds; code++)
            table[code] += count_equal(bytes, run.count, (uint8_t)code);
    }
}

static void count(mx_codes codes, uint32_t kinds, uint32_t *table) {
    if (kinds <= BYTES && codes.count >= 16 * kinds) {
        count_few(codes, kinds, table);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < codes.count; i++)
        table[mx_code(codes, i)]++;
}

const mx_occupation_kernel MX_ISA_NAME(mx_occupation_kernel) = {.convert = convert, .count = count};
