#include "analysis/dictionary.h"

#include "base/hash.h"

enum { SLOTS_PER_TEXT = 4 };

static size_t *slot_of(const mx_dictionary *dictionary, const char *text) {
    size_t mask = SLOTS_PER_TEXT * dictionary->capacity - 1;
    for (size_t at = mx_hash_text(0, text);; at++) {
        size_t *slot = &dictionary->slots[at & mask];
        if (!*slot || strcmp(dictionary->texts[*slot - 1], text) == 0)
            return slot;
    }
}

size_t mx_dictionary_find(const mx_dictionary *dictionary, const char *text) {
    size_t entry = dictionary->count ? *slot_of(dictionary, text) : 0;
    return entry ? entry - 1 : dictionary->count;
}

static void grow(mx_dictionary *dictionary, mx_pool *pool) {
    const char **texts = dictionary->texts;
    dictionary->capacity = MX_MAX(16, 2 * dictionary->capacity);
    dictionary->texts = mx_new(pool, const char *, dictionary->capacity);
    dictionary->slots = mx_new(pool, size_t, SLOTS_PER_TEXT * dictionary->capacity);
    for (size_t i = 0; i < dictionary->count; i++) {
        dictionary->texts[i] = texts[i];
        *slot_of(dictionary, texts[i]) = i + 1;
    }
}

size_t mx_dictionary_add(mx_dictionary *dictionary, const char *text, mx_pool *pool) {
    if (dictionary->count == dictionary->capacity)
        grow(dictionary, pool);
    size_t *slot = slot_of(dictionary, text);
    if (!*slot) {
        dictionary->texts[dictionary->count] = mx_copy(pool, text, strlen(text));
        *slot = ++dictionary->count;
    }
    return *slot - 1;
}
