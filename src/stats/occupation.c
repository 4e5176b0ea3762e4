/* Labels wait in a buffer, and are counted many at a time. They wait as bytes until one is too
   large for that, which also ends the counting of transitions. */
#include "stats/occupation.h"

#include "stats/occupation_kernel.h"
#include "stats/occupation_table.h"
#include "stats/series.h"

#include <string.h>

enum { HISTORY = 1 << (MX_CELL_LAGS - 1), LEAST_WAITING = 1 << 14 };

struct mx_occupation {
    mx_count_table table;
    bool transitions;
    int64_t counted;
    size_t width;    /* of a waiting label: 1 or 4 bytes */
    uint8_t *buffer; /* the waiting labels, with the last HISTORY counted bytes in front */
    size_t waiting, room;
    uint32_t any; /* the bits that are set in any of those waiting */
};

static void make_room(mx_occupation *o, size_t room) {
    uint8_t *buffer = mx_new(o->table.pool, uint8_t, HISTORY + room * o->width + MX_SPARE_BYTES);
    if (o->buffer)
        memcpy(buffer, o->buffer - HISTORY, HISTORY + o->waiting * o->width);
    o->buffer = buffer + HISTORY;
    o->room = room;
}

mx_occupation *mx_occupation_new(bool transitions, mx_pool *pool) {
    mx_occupation *o = mx_new(pool, mx_occupation, 1);
    *o = (mx_occupation){.table = {pool}, .transitions = transitions, .width = 1};
    make_room(o, 0);
    return o;
}

static size_t most_entries(size_t cells, bool transitions, int64_t draws) {
    size_t codes = transitions ? 1 + MX_CELL_LAGS * cells * cells : cells;
    return MX_MIN((MX_MAX_BLOCKS + 1) * codes, (size_t)draws * (1 + transitions));
}

void mx_occupation_expect(mx_occupation *occupation, size_t cells, int64_t draws) {
    /* Entries are merged into a block with room for them all, before equal keys are joined. */
    size_t entries = most_entries(cells, occupation->transitions, draws);
    occupation->table.expected = entries + entries / 32;
}

int64_t mx_occupation_count(const mx_occupation *occupation) {
    return occupation->counted + (int64_t)occupation->waiting;
}

/* Room for counting the waiting labels. */
typedef struct {
    const mx_occupation_kernel *kernel;
    int bits;                /* that hold any of them */
    uint8_t *thinned;        /* every second label, then every fourth, ... */
    uint32_t *codes, *spare; /* for sorting */
    uint32_t *dense;         /* a count for each code; all zero between uses */
    mx_table_entry *fresh;
    size_t size;
} workshop;

static void note(workshop *w, uint64_t prefix, uint32_t code, uint64_t count) {
    if (mx_kind_of(prefix))
        code = code >> w->bits << 8 | (code & ((1u << w->bits) - 1));
    w->fresh[w->size] = (mx_table_entry){.key = prefix | code, .count = count};
    w->size += count > 0;
}

/* The largest dense table that is cheaper to scan than `count` codes are to sort. */
static size_t densest(size_t count) {
    return 4 * count + 256;
}

static void note_dense(workshop *w, uint64_t prefix, uint32_t codes) {
    for (uint32_t code = 0; code < codes; code++)
        note(w, prefix, code, w->dense[code]);
    memset(w->dense, 0, codes * sizeof *w->dense);
}

/* Sorts the codes, a byte at a time, and notes their runs. */
static void note_sparse(workshop *w, uint64_t prefix, uint32_t *codes, size_t count, int bits) {
    uint32_t *spare = w->spare;
    for (int shift = 0; shift < bits && count > 1; shift += 8) {
        size_t place[257] = {0};
        uint32_t *from = codes;
        for (size_t i = 0; i < count; i++)
            place[(from[i] >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            place[digit] += place[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[place[from[i] >> shift & 255]++] = from[i];
        codes = spare;
        spare = from;
    }
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && codes[end] == codes[start])
            end++;
        note(w, prefix, codes[start], end - start);
    }
}

static void count_words(workshop *w, uint64_t prefix, uint32_t *labels, size_t count) {
    if (1u << w->bits > densest(count)) {
        note_sparse(w, prefix, labels, count, w->bits);
        return;
    }
    for (size_t i = 0; i < count; i++)
        w->dense[labels[i]]++;
    note_dense(w, prefix, 1u << w->bits);
}

/* Counts the labels, or for a kind of transition each together with the one before it. */
static void count_bytes(workshop *w, uint64_t prefix, const uint8_t *labels, size_t count) {
    uint32_t scale = mx_kind_of(prefix) ? 1u << w->bits : 0;
    uint32_t codes = MX_MAX(4, MX_MAX(scale, 1) << w->bits);
    if (codes <= densest(count)) {
        w->kernel->count(labels, count, scale, codes, w->dense);
        note_dense(w, prefix, codes);
        return;
    }
    for (size_t i = 0; i < count; i++)
        w->codes[i] = labels[i] + scale * (labels - 1)[i];
    note_sparse(w, prefix, w->codes, count, 2 * w->bits);
}

/* The pairs at lag 2^l are neighbours among the draws whose numbers are multiples of 2^l. `first`
   is the number, among those, of the first label. */
static void count_transitions(workshop *w, uint64_t prefix, const uint8_t *labels, size_t count,
                              uint64_t first) {
    uint8_t *room = w->thinned;
    for (int l = 0; count; l++) {
        count_bytes(w, prefix | (uint64_t)(1 + l) << MX_KIND_SHIFT, labels, count);
        size_t skipped = first % 2, history = HISTORY >> (l + 1);
        count = history ? (count + 1 - skipped) / 2 : 0;
        first = (first + 1) / 2;
        w->kernel->thin(labels + skipped - 2 * history, history + count, room);
        labels = room + history;
        room += history + count + MX_SPARE_BYTES;
    }
}

/* Counts the waiting labels from `done` on, all of one block. */
static void count_stretch(mx_occupation *o, workshop *w, uint64_t block, size_t done,
                          size_t count) {
    uint64_t prefix = block << MX_BLOCK_SHIFT;
    uint8_t *labels = o->buffer + done * o->width;
    size_t unlinked = o->transitions ? o->counted == 0 : count;
    w->size = 0;
    if (o->width > 1)
        count_words(w, prefix, (uint32_t *)labels, count);
    else if (unlinked)
        count_bytes(w, prefix, labels, unlinked);
    if (unlinked < count)
        count_transitions(w, prefix, labels + unlinked, count - unlinked, o->counted + unlinked);
    mx_count_table_add(&o->table, w->fresh, w->size);
    o->counted += (int64_t)count;
}

/* For stretches of at most `longest` labels. */
static workshop open_workshop(const mx_occupation *o, size_t longest, mx_pool *scratch) {
    uint32_t any = o->any | 1;
    for (int i = -HISTORY; i < 0; i++)
        any |= o->buffer[i];
    workshop w = {.kernel = MX_ISA_PICK(mx_occupation_kernel), .bits = 32 - __builtin_clz(any)};
    size_t codes = MX_MAX(4, (size_t)1 << (o->transitions ? 2 * w.bits : w.bits));
    size_t kinds = o->transitions ? 1 + MX_CELL_LAGS : 1, sorted = MX_MIN(codes, longest);
    if (o->transitions)
        w.thinned = mx_new(scratch, uint8_t, longest + MX_CELL_LAGS * (HISTORY + MX_SPARE_BYTES));
    w.dense = mx_new(scratch, uint32_t, MX_MIN(codes, densest(longest)));
    w.codes = mx_new(scratch, uint32_t, 2 * sorted);
    w.spare = w.codes + sorted;
    w.fresh = mx_new(scratch, mx_table_entry, MX_MIN(kinds * codes, 2 * longest + kinds) + 1);
    return w;
}

static void flush(mx_occupation *o) {
    if (!o->waiting)
        return;
    int depth = mx_block_depth(mx_occupation_count(o)), before = mx_block_depth(o->counted);
    if (depth > before)
        mx_count_table_coarsen(&o->table, depth - before);
    mx_pool scratch = {0};
    workshop w = open_workshop(o, MX_MIN(o->waiting, (uint64_t)1 << depth), &scratch);
    for (size_t done = 0, count; done < o->waiting; done += count) {
        uint64_t block = (uint64_t)o->counted >> depth;
        count = MX_MIN(o->waiting - done, ((block + 1) << depth) - (uint64_t)o->counted);
        count_stretch(o, &w, block, done, count);
    }
    if (o->transitions)
        memmove(o->buffer - HISTORY, o->buffer + o->waiting - HISTORY, HISTORY);
    o->waiting = o->any = 0;
    mx_pool_free(&scratch);
}

static void widen(mx_occupation *o) {
    flush(o);
    if (o->transitions)
        mx_count_table_unlink(&o->table);
    o->transitions = false;
    o->width = sizeof(uint32_t);
    o->room /= o->width;
}

/* Puts labels in the buffer, which has room for them. False if they need wider places. */
static bool enter(mx_occupation *o, const double *labels, size_t count) {
    void *end = o->buffer + o->waiting * o->width;
    uint64_t any = MX_ISA_PICK(mx_occupation_kernel)->to_integers(labels, count, end, o->width);
    if (o->width == 1 && any > UINT8_MAX)
        return false;
    for (size_t i = 0; any >= MX_MAX_CELLS && i < count; i++)
        if (!(labels[i] >= 0 && labels[i] <= MX_MAX_CELLS - 1))
            ((uint32_t *)end)[i] = MX_MAX_CELLS - 1;
    o->any |= (uint32_t)MX_MIN(any, MX_MAX_CELLS - 1);
    o->waiting += count;
    return true;
}

/* A flush costs as much as the last block has entries, so many times more labels wait for it. */
void mx_occupation_add(mx_occupation *occupation, const double *labels, size_t count) {
    mx_occupation *o = occupation;
    for (size_t done = 0; done < count;) {
        if (o->waiting == o->room && o->room >= MX_MAX(LEAST_WAITING, o->table.size / 2))
            flush(o);
        else if (o->waiting == o->room)
            make_room(o, MX_MAX(2 * o->room, MX_MIN(count - done, LEAST_WAITING)));
        size_t taken = MX_MIN(count - done, o->room - o->waiting);
        if (enter(o, labels + done, taken))
            done += taken;
        else
            widen(o);
    }
}

bool mx_occupation_has_transitions(const mx_occupation *occupation) {
    return occupation->transitions;
}

void mx_occupation_gather(mx_occupation *occupation, int64_t from, int64_t to,
                          mx_cell_counts *counts) {
    flush(occupation);
    const mx_count_table *table = &occupation->table;
    int depth = mx_block_depth(occupation->counted);
    uint64_t almost = ((uint64_t)1 << depth) - 1, n = counts->cells;
    size_t end = mx_count_table_find(table, ((uint64_t)to + almost) >> depth);
    for (size_t i = mx_count_table_find(table, ((uint64_t)from + almost) >> depth); i < end; i++) {
        uint64_t kind = mx_kind_of(table->entries[i].key);
        uint64_t code = table->entries[i].key & (MX_MAX_CELLS - 1);
        uint64_t source = kind ? code >> 8 : 0, cell = kind ? code & 255 : code;
        double count = (double)table->entries[i].count;
        if (counts->cell_of) {
            source = kind ? counts->cell_of[source] : 0;
            cell = counts->cell_of[cell];
        }
        if (source >= n || cell >= n || kind > MX_CELL_LAGS)
            continue;
        if (kind <= 1) {
            counts->visits[cell] += count;
            counts->draws += count;
        }
        if (kind && counts->pairs)
            counts->pairs[((kind - 1) * n + source) * n + cell] += count;
    }
}

void mx_occupation_save(mx_occupation *occupation, mx_bytes *out) {
    flush(occupation);
    mx_save_number(occupation->transitions, out);
    mx_save_number((uint64_t)occupation->counted, out);
    for (int i = -HISTORY; i < 0 && occupation->transitions; i++)
        mx_save_number(occupation->buffer[i], out);
    mx_count_table_save(&occupation->table, out);
}

mx_occupation *mx_occupation_load(mx_cursor *saved, mx_pool *pool) {
    mx_occupation *o = mx_occupation_new(mx_load_number(saved), pool);
    o->counted = (int64_t)(mx_load_number(saved) & INT64_MAX);
    for (int i = -HISTORY; i < 0 && o->transitions; i++)
        o->buffer[i] = (uint8_t)mx_load_number(saved);
    mx_count_table_load(&o->table, saved);
    return o;
}

size_t mx_occupation_bytes(size_t cells, bool transitions, int64_t draws) {
    size_t saved = MX_KEY_BYTES + (size_t)mx_block_depth(draws) / 7 + 1;
    return 3 * MX_NUMBER_BYTES + 2 * HISTORY +
           most_entries(cells, transitions, draws) * MX_MAX(saved, sizeof(mx_table_entry) / 2);
}
