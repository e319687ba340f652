/* Labels, and the selectors that match them. */
#pragma once

#include "model/read_context.h"

struct label {
    symbol key, value;
};
typedef LIST(struct label) label_set;

/* NULL if the key is missing. */
static inline symbol labels_get(label_set labels, symbol key)
{
    FOR_EACH (label, labels)
        if (label->key == key)
            return label->value;
    return NULL;
}

label_set labels_read(struct read_context *in, const struct doc *map);

/* An object's, if the catalog keeps them; but never the one in which kubectl repeats the whole object. */
label_set annotations_read(struct read_context *in, const struct doc *object);

/* A copy in which `key` has `value`. */
label_set labels_with(struct arena *arena, label_set labels, symbol key, symbol value);

enum match_operator { MATCH_IN, MATCH_NOT_IN, MATCH_EXISTS, MATCH_DOES_NOT_EXIST, MATCH_GREATER, MATCH_LESS };

struct requirement {
    symbol key;
    enum match_operator test;
    symbol_list values;
};

/* `value` is the label's, or NULL. */
bool requirement_holds(const struct requirement *requirement, symbol value);
struct requirement requirement_read(struct read_context *in, const struct doc *expression);

/* All zero is the null selector, which matches nothing. */
struct selector {
    bool present;
    LIST(struct requirement) requirements;
};

bool selector_matches(const struct selector *selector, label_set labels);

/* `{}`, which matches everything. */
static inline bool selector_is_empty(const struct selector *selector)
{
    return selector->present && !selector->requirements.count;
}

uint64_t selector_hash(uint64_t seed, const struct selector *selector);

/* From matchLabels and matchExpressions. */
struct selector selector_read(struct read_context *in, const struct doc *doc);

/* From a plain map, as in a Service or a nodeSelector. */
struct selector selector_read_map(struct read_context *in, const struct doc *map);

/* As kubectl takes it: "a=b,c!=d,e,!f,g in (h,i)". Null if the value is absent. */
struct selector selector_read_text(struct read_context *in, const struct doc *value);

/* Matches what both match, where a null selector counts as `{}`. */
struct selector selector_and(struct arena *arena, struct selector a, struct selector b);

/* Also asks, for each of `keys` that `labels` has, that its value be (or not be) the same. */
struct selector selector_with_own_values(struct arena *arena, struct selector selector, symbol_list keys,
                                         enum match_operator test, label_set labels);
