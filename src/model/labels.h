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

/* Returns an object's annotations if the catalog keeps annotations, and otherwise none. It always leaves out
 * last-applied-configuration, in which kubectl repeats the whole object. */
label_set annotations_read(struct read_context *in, const struct doc *object);

/* Returns a copy of the labels in which `key` has `value`. */
label_set labels_with(struct arena *arena, label_set labels, symbol key, symbol value);

enum match_operator { MATCH_IN, MATCH_NOT_IN, MATCH_EXISTS, MATCH_DOES_NOT_EXIST, MATCH_GREATER, MATCH_LESS };

struct requirement {
    symbol key;
    enum match_operator test;
    symbol_list values;
};

/* `value` is the value of the label that the requirement names, or NULL if the object lacks that label. */
bool requirement_holds(const struct requirement *requirement, symbol value);
struct requirement requirement_read(struct read_context *in, const struct doc *expression);

/* A label selector. A zeroed struct is the null selector, which matches nothing. */
struct selector {
    bool present;
    LIST(struct requirement) requirements;
};

bool selector_matches(const struct selector *selector, label_set labels);

/* Whether this is the selector `{}`, which matches everything. */
static inline bool selector_is_empty(const struct selector *selector)
{
    return selector->present && !selector->requirements.count;
}

uint64_t selector_hash(uint64_t seed, const struct selector *selector);

/* Reads a selector with matchLabels and matchExpressions. */
struct selector selector_read(struct read_context *in, const struct doc *doc);

/* Reads a selector that is a plain map, as in a Service or a nodeSelector. */
struct selector selector_read_map(struct read_context *in, const struct doc *map);

/* Reads a selector as kubectl takes it: "a=b,c!=d,e,!f,g in (h,i)". An absent value gives the null selector. */
struct selector selector_read_text(struct read_context *in, const struct doc *value);

/* Returns a selector that matches what both match. Here a null selector counts as `{}`. */
struct selector selector_and(struct arena *arena, struct selector a, struct selector b);

/* Implements matchLabelKeys (with MATCH_IN) and mismatchLabelKeys (with MATCH_NOT_IN). For each of `keys` that
 * `labels` has, it adds a requirement that tests for the same value. A null selector stays null. */
struct selector selector_with_own_values(struct arena *arena, struct selector selector, symbol_list keys,
                                         enum match_operator test, label_set labels);
