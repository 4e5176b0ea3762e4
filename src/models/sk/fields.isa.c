#include "models/sk/fields.h"

#include <string.h>

enum { IN_REGISTERS = 8 };

/* A row is subtracted by adding its complement, and then 1. */
MX_INLINE void add_to_part(mx_u32s *fields, int first, int vectors, const mx_sk_flip *flips,
                           int count) {
    mx_u32s sum[IN_REGISTERS];
    uint32_t ones = 0;
    MX_UNROLL for (int v = 0; v < vectors; v++) sum[v] = (mx_u32s){0};
    for (int f = 0; f < count; f++) {
        const mx_u32s *row = (const mx_u32s *)flips[f].row + first;
        uint32_t negative = (uint32_t)(flips[f].change >> 31);
        MX_UNROLL for (int v = 0; v < vectors; v++) sum[v] += row[v] ^ negative;
        ones -= negative;
    }
    MX_UNROLL for (int v = 0; v < vectors; v++) fields[first + v] += 2 * (sum[v] + ones);
}

void MX_ISA_NAME(mx_sk_fields_add)(int32_t *fields, int words, const mx_sk_flip *flips, int count) {
    int vectors = words * MX_SK_WORD_VECTORS, first = 0;
    for (; first + IN_REGISTERS <= vectors; first += IN_REGISTERS)
        add_to_part((mx_u32s *)fields, first, IN_REGISTERS, flips, count);
    if (vectors & 4) {
        add_to_part((mx_u32s *)fields, first, 4, flips, count);
        first += 4;
    }
    if (vectors & 2)
        add_to_part((mx_u32s *)fields, first, 2, flips, count);
}

void MX_ISA_NAME(mx_sk_fields_aligned)(const mx_sk *sk, int32_t *fields) {
    for (int i = 0; i < sk->spins; i++) {
        const mx_i32s *row = (const mx_i32s *)mx_sk_row(sk, i);
        mx_i32s sum = {0};
        for (int v = 0; v * MX_LANES < sk->spins; v++)
            sum += row[v];
        fields[i] = sk->field;
        for (int l = 0; l < MX_LANES; l++)
            fields[i] += sum[l];
    }
}

static int64_t energy_of(const mx_sk_replicas *replicas, int replica, const int32_t *fields) {
    int64_t twice = 0;
    for (int i = 0; i < replicas->sk->spins; i++)
        twice -= mx_sk_spin(replicas, replica, i) * ((int64_t)fields[i] + replicas->sk->field);
    return twice / 2;
}

int32_t *MX_ISA_NAME(mx_sk_fields_new)(mx_sk_replicas *replicas, mx_pool *pool) {
    const mx_sk *sk = replicas->sk;
    int32_t *fields = mx_new(pool, int32_t, sk->pitch * replicas->pitch);
    MX_ISA_NAME(mx_sk_fields_aligned)(sk, fields);
    for (int r = 1; r < replicas->count; r++)
        memcpy(fields + r * sk->pitch, fields, sk->spins * sizeof *fields);
    /* The rows of one word stay in cache while every replica turns its spins down. */
    for (int first = 0; first < sk->spins; first += 32)
        for (int r = 0; r < replicas->count; r++) {
            mx_sk_flip flips[32];
            int count = 0;
            for (uint32_t down = *mx_sk_word(replicas, r, first); down; down &= down - 1)
                flips[count++] =
                    (mx_sk_flip){(const mx_i32s *)mx_sk_row(sk, first + __builtin_ctz(down)), -2};
            MX_ISA_NAME(mx_sk_fields_add)(fields + r * sk->pitch, replicas->words, flips, count);
        }
    for (int r = 0; r < replicas->count; r++)
        replicas->energy[r] = energy_of(replicas, r, fields + r * sk->pitch);
    return fields;
}
