/* Reads numbers, a cell to a lane, to the bits of mx_scan_real. A lane holds the end of its cell as
   up to three words of 8 characters: word 0 is the last, and a word's low byte is its first. */
#include "readers/number.h"
#include "base/lanes.h"
#include "readers/rows_kernel.h"

#include <math.h>
#include <string.h>

#if MX_LANES == 4

/* Two lanes, without shifts of their own or fused products, would lose to the scalar rule. */
bool MX_ISA_NAME(mx_convert_cells)(const mx_rows *rows, char mark) {
    bool all = true;
    for (size_t i = 0; i < rows->count * rows->width; i++) {
        mx_span cell = rows->cells[i];
        double *value = &rows->values[i];
        const char *end = mx_scan_real(rows->text + cell.start, mark ? mark : '.', value);
        if (end != rows->text + cell.end || !isfinite(*value) ||
            (!mark && memchr(rows->text + cell.start, '.', cell.end - cell.start))) {
            *value = NAN;
            all = false;
        }
    }
    return all;
}

#else

#if MX_LANES == 16
#define X86(operation) _mm512_##operation
typedef __m512i native;
#else
#define X86(operation) _mm256_##operation
typedef __m256i native;
#endif
#define APPLY(operation, a, b) ((mx_u64s)X86(operation)((native)(a), (native)(b)))
#define EACH_BYTE(byte) ((mx_u64s){0} + 0x0101010101010101u * (uint8_t)(byte))

enum { WIDTH = MX_LANES / 2, MOST_WORDS = 3, BATCH = 128 };

typedef uint8_t bytes MX_VECTOR_OF;
static const mx_u64s ZERO = {0};

/* A batch passes through short loops, as one long chain of operations would leave the CPU idle. */
typedef struct {
    mx_u64s words[MOST_WORDS][BATCH / WIDTH], first[BATCH / WIDTH];
    mx_f64s leading[BATCH / WIDTH], trailing[BATCH / WIDTH]; /* all but the last 8 digits; those */
    mx_i64s exponent[BATCH / WIDTH];
} batch;

typedef struct {
    mx_u64s words[MOST_WORDS + 1]; /* with '0' taken from each character by exclusive or */
    mx_u64s bits;                  /* 8 for each character, the sign not counted */
    mx_u64s wrong;                 /* not 0 where this is no number */
    mx_i64s exponent;
} numeral;

MX_INLINE bool any(mx_u64s x) {
#if MX_LANES == 16
    return _mm512_test_epi64_mask((native)x, (native)x);
#else
    return !_mm256_testz_si256((native)x, (native)x);
#endif
}

/* Bytes of ones where the word has this character. */
MX_INLINE mx_u64s find(mx_u64s word, char character) {
    return (mx_u64s)((bytes)word == (bytes)EACH_BYTE(character ^ '0'));
}

MX_INLINE mx_u64s beyond_nine(mx_u64s word) {
    return APPLY(subs_epu8, word, EACH_BYTE(9));
}

MX_INLINE mx_u64s count_bytes(mx_u64s mask, int each) {
    return APPLY(sad_epu8, mask & EACH_BYTE(each), ZERO);
}

MX_INLINE mx_u64s eight_digits(mx_u64s word) {
    mx_u64s twos = APPLY(maddubs_epi16, word, X86(set1_epi16)(1 << 8 | 10));
    mx_u64s fours = APPLY(madd_epi16, twos, X86(set1_epi32)(1 << 16 | 100));
    return mx_multiply_halves(fours, ZERO + 10000) + (fours >> 32);
}

MX_INLINE mx_f64s to_real(mx_u64s below_2_to_52) {
    return (mx_f64s)(below_2_to_52 | 0x4330000000000000u) - 0x1p52;
}

MX_INLINE mx_f64s fused(mx_f64s a, mx_f64s b, mx_f64s c) {
    return X86(fmadd_pd)(a, b, c);
}

/* Reads an exponent in the last word, and moves what stands before it to the end. */
MX_INLINE void take_exponent(numeral *n, int words) {
    mx_u64s letter = find(n->words[0] | EACH_BYTE(0x21), 'E'); /* e, E, d or D */
    if (!any(letter))
        return;
    mx_u64s tail = -((letter & -letter) << 8), sign = letter << 8;
    mx_u64s minus = find(n->words[0], '-') & sign;
    mx_u64s places = tail & ~(minus | (find(n->words[0], '+') & sign));
    mx_u64s digits = n->words[0] & places, cut = count_bytes(tail | letter, 8);
    n->wrong |= beyond_nine(digits) | (letter & (mx_u64s)(places == 0));
    mx_i64s negative = minus != 0;
    n->exponent = ((mx_i64s)eight_digits(digits) ^ negative) - negative;
    n->bits -= cut;
    MX_UNROLL for (int k = 0; k < words; k++) {
        n->words[k] =
            APPLY(sllv_epi64, n->words[k], cut) | APPLY(srlv_epi64, n->words[k + 1], 64 - cut);
    }
}

/* Moves the digits before the decimal mark into its place. */
MX_INLINE void take_mark(numeral *n, int words, char mark) {
    mx_u64s seen = ZERO, unmoved = ZERO;
    MX_UNROLL for (int k = 0; k < words; k++) {
        mx_u64s word = n->words[k], here = find(word, mark);
        mx_u64s later = -((here & -here) << 8) & ~seen;
        seen |= (mx_u64s)(here != 0);
        mx_u64s moved = seen & ~later;
        n->words[k] = mx_select(moved, word << 8 | n->words[k + 1] >> 56, word);
        unmoved += ~moved & EACH_BYTE(1);
        n->wrong |= beyond_nine(n->words[k]);
    }
    n->exponent -= (mx_i64s)(APPLY(sad_epu8, unmoved, ZERO) & seen);
    n->wrong |= (mx_u64s)(n->bits == (seen & 8)); /* no digit */
}

MX_INLINE void read_digits(batch *b, size_t v, const mx_span *cells, int words, char mark) {
    mx_u64s spans, first = b->first[v];
    memcpy(&spans, cells, sizeof spans);
    mx_u64s negative = (mx_u64s)(first == '-'), has_sign = negative | (mx_u64s)(first == '+');
    numeral n = {.bits = ((spans >> 32) - (spans & UINT32_MAX) + has_sign) << 3};
    n.wrong = (mx_u64s)((mx_i64s)n.bits > 64 * words);
    MX_UNROLL for (int k = 0; k < words; k++) {
        mx_u64s before = APPLY(srlv_epi64, ~ZERO, APPLY(subs_epu16, n.bits, ZERO + 64 * k));
        n.words[k] = (b->words[k][v] ^ EACH_BYTE('0')) & ~before;
    }
    take_exponent(&n, words);
    take_mark(&n, words, mark);
    mx_f64s leading = words > 1 ? to_real(eight_digits(n.words[1])) : (mx_f64s)ZERO;
    if (words > 2) {
        leading = fused(to_real(eight_digits(n.words[2])), (mx_f64s)ZERO + 1e8, leading);
        n.wrong |= (mx_u64s)(leading >= 0x1p53);
    }
    mx_i64s sound =
        (n.wrong == 0) & ((mx_u64s)n.exponent + MX_FARTHEST_POWER <= 2 * MX_FARTHEST_POWER);
    b->leading[v] = leading;
    b->trailing[v] = (mx_f64s)((mx_i64s)to_real(eight_digits(n.words[0])) | ~sound); /* or NaN */
    b->exponent[v] = n.exponent & sound;
    b->first[v] = negative << 63;
}

/* The digits and the power of ten are each a sum of two doubles, and their product is known to
   2^-90. Where both ends of that interval round alike, so does the number. */
MX_INLINE mx_f64s scale(const batch *b, size_t v, int words, const mx_power *powers) {
    mx_f64s high, low, hundred_million = (mx_f64s)ZERO + 1e8;
    MX_UNROLL for (int l = 0; l < WIDTH; l++) {
        mx_power power = powers[((const int64_t *)&b->exponent[v])[l]];
        high[l] = power.high;
        low[l] = power.low;
    }
    mx_f64s digits = fused(b->leading[v], hundred_million, b->trailing[v]), product = digits * high;
    mx_f64s rest = fused(digits, low, fused(digits, high, -product));
    if (words > 1)
        rest = fused(fused(b->leading[v], hundred_million, -digits) + b->trailing[v], high, rest);
    mx_f64s margin = product * 0x1p-90, value = product + (rest + margin);
    return (mx_f64s)((mx_u64s)value | b->first[v] | (mx_u64s)(value != product + (rest - margin)));
}

/* Returns whether no value is NaN. `count` is a multiple of WIDTH. */
MX_INLINE bool convert_batch(const mx_rows *rows, size_t from, size_t count, int words, char mark) {
    batch b;
    const mx_span *cells = rows->cells + from;
    const char *text = rows->text;
    for (size_t v = 0; v < count / WIDTH; v++) {
        MX_UNROLL for (size_t i = v * WIDTH; i < (v + 1) * WIDTH; i++) {
            ((uint64_t *)b.first)[i] = (uint8_t)text[cells[i].start];
            MX_UNROLL for (int k = 0; k < words; k++)
                memcpy((uint64_t *)b.words[k] + i, text + cells[i].end - 8 * (k + 1), 8);
        }
    }
    for (size_t v = 0; v < count / WIDTH; v++)
        read_digits(&b, v, cells + v * WIDTH, words, mark);
    mx_u64s missing = ZERO;
    for (size_t v = 0; v < count / WIDTH; v++) {
        mx_f64s values = scale(&b, v, words, rows->powers);
        missing |= (mx_u64s) ~(values < INFINITY);
        memcpy(rows->values + from + v * WIDTH, &values, sizeof values);
    }
    return !any(missing);
}

/* Those of the longest cell. */
MX_INLINE int words_needed(const mx_span *cells, size_t count) {
    mx_u64s lengths = ZERO;
    for (size_t i = 0; i < count; i += WIDTH) {
        mx_u64s spans;
        memcpy(&spans, cells + i, sizeof spans);
        lengths |= (spans >> 32) - (spans & UINT32_MAX) - 1;
    }
    return any(lengths >> 4) ? 3 : any(lengths >> 3) ? 2 : 1;
}

bool MX_ISA_NAME(mx_convert_cells)(const mx_rows *rows, char mark) {
    size_t total = rows->count * rows->width;
    for (; total % WIDTH; total++)
        rows->cells[total] = rows->cells[total - 1];
    bool all = true;
    for (size_t from = 0; from < total; from += BATCH) {
        size_t count = MX_MIN(BATCH, total - from);
        int words = words_needed(rows->cells + from, count);
        all &= words == 1   ? convert_batch(rows, from, count, 1, mark)
               : words == 2 ? convert_batch(rows, from, count, 2, mark)
                            : convert_batch(rows, from, count, 3, mark);
    }
    return all;
}

#endif
