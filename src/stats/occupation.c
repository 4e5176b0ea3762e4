#include "stats/occupation.h"

#include "stats/occupation_kernel.h"
#include "stats/series.h"

#include <stdlib.h>
#include <string.h>

enum {
    HISTORY = 1 << (MX_CELL_LAGS - 1),
    LEAST_PENDING = 1 << 14,
    TABLE_SHIFT = 24,
    BLOCK_SHIFT = 27
};

/* A key is block, table and code. Table 0 has the visits that end no counted transition, and a cell
   is its code. Table 1 + l has the transitions over 2^l draws, coded as 256 from + to. */
typedef struct {
    uint64_t key, count;
} entry;

struct mx_occupation {
    mx_pool *pool;
    bool transitions;
    int64_t counted;
    entry *entries; /* by rising key */
    size_t size, capacity;
    uint32_t *pending; /* labels not yet counted, with the last HISTORY counted ones in front */
    size_t waiting, room;
    uint32_t any; /* the bits that are set in any of those waiting */
};

static uint64_t table_of(uint64_t key) {
    return key >> TABLE_SHIFT & 7;
}

static void make_room(mx_occupation *o, size_t room) {
    uint32_t *labels = mx_new(o->pool, uint32_t, HISTORY + room);
    if (o->pending)
        memcpy(labels, o->pending - HISTORY, (HISTORY + o->waiting) * sizeof *labels);
    o->pending = labels + HISTORY;
    o->room = room;
}

mx_occupation *mx_occupation_new(bool transitions, mx_pool *pool) {
    mx_occupation *o = mx_new(pool, mx_occupation, 1);
    *o = (mx_occupation){.pool = pool, .transitions = transitions};
    make_room(o, 0);
    return o;
}

int64_t mx_occupation_count(const mx_occupation *occupation) {
    return occupation->counted + (int64_t)occupation->waiting;
}

static void reserve(mx_occupation *o, size_t more) {
    if (o->size + more <= o->capacity)
        return;
    o->capacity = MX_MAX(2 * o->capacity, o->size + more);
    entry *entries = mx_new(o->pool, entry, o->capacity);
    o->entries = o->size ? memcpy(entries, o->entries, o->size * sizeof *entries) : entries;
}

/* The index of the first entry of a block or of any later one. */
static size_t block_start(const mx_occupation *o, uint64_t block) {
    size_t low = 0, high = o->size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (o->entries[middle].key >> BLOCK_SHIFT < block)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds sorted entries of the last block, or of a later one. */
static void merge(mx_occupation *o, const entry *fresh, size_t count) {
    if (!count)
        return;
    size_t start = block_start(o, fresh->key >> BLOCK_SHIFT), old = o->size - start;
    reserve(o, count);
    const entry *kept = memmove(o->entries + start + count, o->entries + start, old * sizeof *kept);
    const entry *kept_end = kept + old, *fresh_end = fresh + count;
    entry *out = o->entries + start;
    while (kept < kept_end && fresh < fresh_end) { /* without branches, which would be guesswork */
        uint64_t keeps = kept->key <= fresh->key, takes = fresh->key <= kept->key;
        *out++ = (entry){MX_MIN(kept->key, fresh->key), keeps * kept->count + takes * fresh->count};
        kept += keeps;
        fresh += takes;
    }
    size_t rest = (size_t)((kept_end - kept) + (fresh_end - fresh));
    memmove(out, kept < kept_end ? kept : fresh, rest * sizeof *out);
    o->size = (size_t)(out - o->entries) + rest;
}

/* Joins every 2^halvings blocks into one. */
static void coarsen(mx_occupation *o, int halvings, mx_pool *scratch) {
    size_t size = o->size;
    entry *old = mx_copy(scratch, o->entries, size * sizeof *old);
    o->size = 0;
    for (size_t start = 0, end = 0; start < size; start = end) {
        uint64_t block = old[start].key >> BLOCK_SHIFT;
        for (; end < size && old[end].key >> BLOCK_SHIFT == block; end++)
            old[end].key -= (block - (block >> halvings)) << BLOCK_SHIFT;
        merge(o, old + start, end - start);
    }
}

static void forget_transitions(mx_occupation *o, mx_pool *scratch) {
    size_t size = o->size;
    const entry *old = mx_copy(scratch, o->entries, size * sizeof *old);
    o->size = 0;
    o->transitions = false;
    for (const entry *e = old; e < old + size; e++)
        if (table_of(e->key) <= 1)
            merge(o, &(entry){e->key >> BLOCK_SHIFT << BLOCK_SHIFT | (e->key & 255), e->count}, 1);
}

/* Room for counting the pending labels. */
typedef struct {
    int bits; /* that hold any of them */
    uint32_t *codes, *spare;
    uint32_t *table; /* all zero between uses */
    entry *fresh;
    size_t size;
} workshop;

static void radix_sort(workshop *w, size_t count, int bits) {
    for (int shift = 0; shift < bits; shift += 8) {
        size_t place[257] = {0};
        uint32_t *from = w->codes, *to = w->spare;
        for (size_t i = 0; i < count; i++)
            place[(from[i] >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            place[digit] += place[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[place[from[i] >> shift & 255]++] = from[i];
        w->codes = to;
        w->spare = from;
    }
}

static void note(workshop *w, uint64_t prefix, uint32_t code, uint64_t count) {
    if (table_of(prefix))
        code = code >> w->bits << 8 | (code & ((1u << w->bits) - 1));
    w->fresh[w->size] = (entry){.key = prefix | code, .count = count};
    w->size += count > 0;
}

/* The largest table that is cheaper to scan than `count` codes are to sort. */
static size_t densest(size_t count) {
    return 4 * count + 256;
}

/* Counts every `step`th label, together with the one `lag` before it unless that is 0. */
static inline void tally(workshop *w, uint64_t prefix, const uint32_t *labels, size_t count,
                         size_t step, size_t lag) {
    int bits = lag ? 2 * w->bits : w->bits;
    uint32_t *table = w->table;
    mx_codes codes = {labels, count, step, lag, .scale = lag ? 1u << w->bits : 0};
    if ((size_t)1 << bits <= densest(count)) {
        MX_ISA_PICK(mx_occupation_kernel)->count(codes, 1u << bits, table);
        for (uint32_t code = 0; code < 1u << bits; code++)
            note(w, prefix, code, table[code]);
        memset(table, 0, sizeof *table << bits);
        return;
    }
    for (size_t i = 0; i < count; i++)
        w->codes[i] = mx_code(codes, i);
    if (count > 1)
        radix_sort(w, count, bits);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && w->codes[end] == w->codes[start])
            end++;
        note(w, prefix, w->codes[start], end - start);
    }
}

/* Counts the next labels, all of one block. */
static void count_stretch(mx_occupation *o, workshop *w, uint64_t block, const uint32_t *labels,
                          size_t count) {
    uint64_t prefix = block << BLOCK_SHIFT, first = (uint64_t)o->counted;
    w->size = 0;
    tally(w, prefix, labels, o->transitions ? first == 0 : count, 1, 0);
    for (int l = 0; l < MX_CELL_LAGS && o->transitions; l++) {
        size_t lag = (size_t)1 << l, skipped = first ? -first % lag : lag;
        if (skipped < count)
            tally(w, prefix | (uint64_t)(1 + l) << TABLE_SHIFT, labels + skipped,
                  (count - skipped + lag - 1) / lag, lag, lag);
    }
    merge(o, w->fresh, w->size);
    o->counted += (int64_t)count;
}

static workshop open_workshop(mx_occupation *o, mx_pool *scratch) {
    uint32_t any = o->any | 1;
    for (int i = -HISTORY; i < 0; i++)
        any |= o->pending[i];
    if (any >= MX_MAX_LINKED_CELLS && o->transitions)
        forget_transitions(o, scratch);
    workshop w = {.bits = 32 - __builtin_clz(any)};
    size_t codes = (size_t)1 << (o->transitions ? 2 * w.bits : w.bits);
    size_t tables = o->transitions ? MX_CELL_LAGS : 1;
    w.table = mx_new(scratch, uint32_t, MX_MIN(codes, densest(o->waiting)));
    w.codes = mx_new(scratch, uint32_t, 2 * MX_MIN(codes, o->waiting));
    w.spare = w.codes + MX_MIN(codes, o->waiting);
    w.fresh = mx_new(scratch, entry, MX_MIN(tables * codes, 2 * o->waiting + tables) + 2);
    return w;
}

static void flush(mx_occupation *o) {
    if (!o->waiting)
        return;
    mx_pool scratch = {0};
    int depth = mx_block_depth(mx_occupation_count(o)), before = mx_block_depth(o->counted);
    if (depth > before && o->size)
        coarsen(o, depth - before, &scratch);
    workshop w = open_workshop(o, &scratch);
    for (size_t done = 0; done < o->waiting;) {
        uint64_t block = (uint64_t)o->counted >> depth;
        size_t count = MX_MIN(o->waiting - done, ((block + 1) << depth) - (uint64_t)o->counted);
        count_stretch(o, &w, block, o->pending + done, count);
        done += count;
    }
    memmove(o->pending - HISTORY, o->pending + o->waiting - HISTORY, HISTORY * sizeof *o->pending);
    o->waiting = o->any = 0;
    mx_pool_free(&scratch);
}

/* A flush costs as much as the last block has entries, so many times more labels wait for it. */
void mx_occupation_add(mx_occupation *occupation, const double *labels, size_t count) {
    mx_occupation *o = occupation;
    while (count) {
        if (o->waiting == o->room) {
            if (o->room >= MX_MAX(LEAST_PENDING, o->size / 2))
                flush(o);
            else
                make_room(o, MX_MAX(2 * o->room, MX_MIN(count, LEAST_PENDING)));
        }
        size_t taken = MX_MIN(count, o->room - o->waiting);
        o->any |=
            MX_ISA_PICK(mx_occupation_kernel)->convert(labels, taken, o->pending + o->waiting);
        o->waiting += taken;
        labels += taken;
        count -= taken;
    }
}

bool mx_occupation_has_transitions(mx_occupation *occupation) {
    flush(occupation);
    return occupation->transitions;
}

void mx_occupation_gather(mx_occupation *occupation, int64_t from, int64_t to,
                          mx_cell_counts *counts) {
    mx_occupation *o = occupation;
    flush(o);
    int depth = mx_block_depth(o->counted);
    uint64_t almost = ((uint64_t)1 << depth) - 1, n = counts->cells;
    size_t end = block_start(o, ((uint64_t)to + almost) >> depth);
    for (size_t i = block_start(o, ((uint64_t)from + almost) >> depth); i < end; i++) {
        uint64_t table = table_of(o->entries[i].key);
        uint64_t code = o->entries[i].key & (MX_MAX_CELLS - 1);
        uint64_t source = table ? code >> 8 : 0, cell = table ? code & 255 : code;
        double count = (double)o->entries[i].count;
        if (counts->cell_of) {
            source = table ? counts->cell_of[source] : 0;
            cell = counts->cell_of[cell];
        }
        if (source >= n || cell >= n || table > MX_CELL_LAGS)
            continue;
        if (table <= 1) {
            counts->visits[cell] += count;
            counts->draws += count;
        }
        if (table && counts->pairs)
            counts->pairs[((table - 1) * n + source) * n + cell] += count;
    }
}

/* Seven bits a byte, the lowest first; a set top bit announces more. */
static char *put_number(char *out, uint64_t number) {
    for (; number > 127; number >>= 7)
        *out++ = (char)(number | 128);
    *out++ = (char)number;
    return out;
}

static uint64_t take_number(mx_cursor *saved) {
    uint64_t number = 0;
    for (size_t i = 0; i < MX_MIN(saved->size, 10); i++) {
        number |= (uint64_t)(saved->data[i] & 127) << 7 * i;
        if (!(saved->data[i] & 128)) {
            mx_take_part(saved, i + 1);
            return number;
        }
    }
    *saved = (mx_cursor){.overrun = true};
    return 0;
}

enum { NUMBER_BYTES = 10, KEY_BYTES = 5, HEAD_BYTES = 3 * NUMBER_BYTES + 2 * HISTORY };

void mx_occupation_save(mx_occupation *occupation, mx_bytes *out) {
    mx_occupation *o = occupation;
    flush(o);
    char *end = mx_bytes_add(out, NULL, HEAD_BYTES + o->size * (KEY_BYTES + NUMBER_BYTES));
    end = put_number(end, o->transitions);
    end = put_number(end, (uint64_t)o->counted);
    for (int i = -HISTORY; i < 0 && o->transitions; i++)
        end = put_number(end, o->pending[i]);
    end = put_number(end, o->size);
    for (size_t i = 0; i < o->size; i++) {
        end = put_number(end, o->entries[i].key - (i ? o->entries[i - 1].key : 0));
        end = put_number(end, o->entries[i].count);
    }
    out->size = (size_t)(end - out->data);
}

mx_occupation *mx_occupation_load(mx_cursor *saved, mx_pool *pool) {
    mx_occupation *o = mx_occupation_new(take_number(saved), pool);
    o->counted = (int64_t)(take_number(saved) & INT64_MAX);
    for (int i = -HISTORY; i < 0 && o->transitions; i++)
        o->pending[i] = take_number(saved) % MX_MAX_LINKED_CELLS;
    uint64_t size = take_number(saved), key = 0;
    if (size > saved->size) {
        saved->overrun = true;
        return o;
    }
    reserve(o, size);
    while (o->size < size) {
        key += take_number(saved);
        o->entries[o->size++] = (entry){.key = key, .count = take_number(saved)};
    }
    return o;
}

size_t mx_occupation_bytes(size_t cells, bool transitions, int64_t draws) {
    size_t kinds = transitions ? 1 + MX_CELL_LAGS * cells * cells : cells;
    size_t entries = MX_MIN((MX_MAX_BLOCKS + 1) * kinds, (size_t)draws * (1 + transitions));
    return HEAD_BYTES + entries * (KEY_BYTES + (size_t)mx_block_depth(draws) / 7 + 1);
}
