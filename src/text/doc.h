/* A JSON or YAML value, as a tree that remembers the file and line of each part. The functions that read a document
 * accept NULL for a value that is absent. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

enum doc_kind { DOC_NULL, DOC_SCALAR, DOC_LIST, DOC_MAP };

struct doc {
    enum doc_kind kind;
    bool quoted;      /* It is certainly a string, even if it looks like a number. */
    bool merged;      /* It came into its map through YAML's merge key, `<<`. */
    const char *key;  /* Its key, if its parent is a map. */
    const char *text; /* The value, if this is a scalar. */
    /* Its first and last child, and its next sibling. */
    struct doc *first, *last, *next;
    struct where where;
};

#define DOC_EACH(child, parent) for (const struct doc *child = doc_first(parent); child; child = child->next)

static inline const struct doc *doc_first(const struct doc *doc)
{
    return doc ? doc->first : NULL;
}

size_t doc_count(const struct doc *doc);

/* Returns NULL if the key is missing or its value is null. If a key is repeated, the last value wins, as with
 * kubectl. */
const struct doc *doc_get(const struct doc *map, const char *key);

/* Like doc_get, for a path of keys that are joined by dots, such as "spec.nodeName". */
const struct doc *doc_at(const struct doc *map, const char *path);

/* The scalar at `path`, or "". An empty path is the value itself. */
const char *doc_text_at(const struct doc *map, const char *path);
bool doc_text_is(const struct doc *map, const char *path, const char *text);
/* The number at `path`, or NaN. An empty path is the value itself. */
double doc_number_at(const struct doc *map, const char *path);

struct doc *doc_new(struct arena *arena, enum doc_kind kind, struct where where);

/* Makes a scalar from a copy of `text`. It is written out as a number or a boolean if it looks like one. */
struct doc *doc_new_scalar(struct arena *arena, const char *text, struct where where);

/* Makes a scalar that is always written out as a string, from a copy of `text`. */
struct doc *doc_new_string(struct arena *arena, const char *text, struct where where);

/* Adds `child` at the end of a map, or of a list if `key` is NULL, and returns it. The child must have no other
 * parent, and `key` is borrowed. A parent of the wrong kind is left as it is, so that the code which reads it later
 * reports the error. */
struct doc *doc_append(struct doc *parent, const char *key, struct doc *child);

/* Like doc_append for a map, but replaces any value that the key already has. Returns the node that is then in the
 * map, which is not `child` itself if a value was replaced. */
struct doc *doc_put(struct doc *map, const char *key, struct doc *child);

/* Returns the child at `key`. If it is missing or null, an empty one of `kind` is put there first. */
struct doc *doc_ensure(struct arena *arena, struct doc *map, const char *key, enum doc_kind kind);

void doc_remove(struct doc *map, const char *key);

/* Removes a child from its parent. The child keeps its `next`, so a loop over the parent can continue. */
void doc_detach(struct doc *parent, const struct doc *child);

struct doc *doc_copy(struct arena *arena, const struct doc *doc);

/* For each of the NULL-terminated `keys` that `from` has, appends a copy of its value to `to`. Borrows the keys. */
void doc_copy_keys(struct arena *arena, struct doc *to, const struct doc *from, const char *const *keys);

/* Copies `overlay` into `map`: maps are merged key by key, anything else is replaced. */
void doc_merge(struct arena *arena, struct doc *map, const struct doc *overlay);

/* Documents with equal content have equal hashes, whatever the order of their keys. */
uint64_t doc_hash(uint64_t seed, const struct doc *doc);
