#include "analysis/dictionary.h"

#include "base/hash.h"
#include "base/lanes.h"

enum { SLOTS_PER_TEXT = 4 };

#define LONG_TEXT (UINT64_C(1) << 63)

struct mx_slot {
    uint64_t key;
    size_t entry; /* the text's number plus 1, or 0 */
};

/* Most labels are short, and are then their own key. A branch on their length would be
   guesswork, so the loop marks time at the end. */
static uint64_t key_of(const char *text) {
    uint64_t key = 0;
    const char *at = text;
    MX_UNROLL for (size_t i = 1; i < sizeof key; i++) {
        key = key << 8 | (unsigned char)*at;
        at += *at != 0;
    }
    return !*at ? key : mx_hash_text(0, text) | LONG_TEXT;
}

static struct mx_slot *slot_of(const mx_dictionary *dictionary, const char *text, uint64_t key) {
    size_t slots = SLOTS_PER_TEXT * dictionary->capacity;
    for (size_t at = key * 0x9e3779b97f4a7c15u >> (64 - __builtin_ctzll(slots));; at++) {
        struct mx_slot *slot = &dictionary->slots[at & (slots - 1)];
        if (!slot->entry ||
            (slot->key == key &&
             (key < LONG_TEXT || strcmp(dictionary->texts[slot->entry - 1], text) == 0)))
            return slot;
    }
}

size_t mx_dictionary_find(const mx_dictionary *dictionary, const char *text) {
    size_t entry = dictionary->count ? slot_of(dictionary, text, key_of(text))->entry : 0;
    return entry ? entry - 1 : dictionary->count;
}

static void enter(mx_dictionary *dictionary, const char *text) {
    uint64_t key = key_of(text);
    dictionary->texts[dictionary->count++] = text;
    *slot_of(dictionary, text, key) = (struct mx_slot){key, dictionary->count};
}

static void grow(mx_dictionary *dictionary, mx_pool *pool) {
    mx_dictionary old = *dictionary;
    size_t capacity = MX_MAX(16, 2 * old.capacity);
    *dictionary = (mx_dictionary){.capacity = capacity,
                                  .texts = mx_new(pool, const char *, capacity),
                                  .slots = mx_new(pool, struct mx_slot, SLOTS_PER_TEXT * capacity)};
    for (size_t i = 0; i < old.count; i++)
        enter(dictionary, old.texts[i]);
}

size_t mx_dictionary_add(mx_dictionary *dictionary, const char *text, mx_pool *pool) {
    size_t number = mx_dictionary_find(dictionary, text);
    if (number == dictionary->count) {
        if (number == dictionary->capacity)
            grow(dictionary, pool);
        enter(dictionary, mx_copy(pool, text, strlen(text)));
    }
    return number;
}
