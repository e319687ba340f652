/* A JSON or YAML value as a tree that remembers where each part was written. Every function accepts NULL for a value
 * that is absent. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

enum doc_kind { DOC_NULL, DOC_SCALAR, DOC_LIST, DOC_MAP };

struct doc {
    enum doc_kind kind;
    bool quoted;      /* A string for certain, even if it looks like a number. */
    bool merged;      /* Came into its map by YAML's `<<`. */
    const char *key;  /* In its parent map. */
    const char *text; /* Of a scalar. */
    struct doc *first, *last, *next;
    struct where where;
};

#define DOC_EACH(child, parent) for (const struct doc *child = doc_first(parent); child; child = child->next)

static inline const struct doc *doc_first(const struct doc *doc)
{
    return doc ? doc->first : NULL;
}

size_t doc_count(const struct doc *doc);

/* NULL if the key is missing or null. Of repeated keys the last wins, as with kubectl. */
const struct doc *doc_get(const struct doc *map, const char *key);

/* Follows keys that are joined by dots. */
const struct doc *doc_at(const struct doc *map, const char *path);

/* The scalar at `path`, or "". */
const char *doc_text_at(const struct doc *map, const char *path);
bool doc_text_is(const struct doc *map, const char *path, const char *text);
/* The number at `path`, or NaN. An empty path is the value itself. */
double doc_number_at(const struct doc *map, const char *path);

struct doc *doc_new(struct arena *arena, enum doc_kind kind, struct where where);

/* Copies `text`. */
struct doc *doc_new_scalar(struct arena *arena, const char *text, struct where where);
struct doc *doc_new_string(struct arena *arena, const char *text, struct where where);

/* These take over `child`, which must be in no other parent, and return it. They borrow `key`. A parent of
 * the wrong kind is left as it is, for whoever reads it to report. */
struct doc *doc_append(struct doc *parent, const char *key, struct doc *child);
struct doc *doc_put(struct doc *map, const char *key, struct doc *child);

/* The child at `key`. If it is missing or null, an empty one of `kind` is put there first. */
struct doc *doc_ensure(struct arena *arena, struct doc *map, const char *key, enum doc_kind kind);

void doc_remove(struct doc *map, const char *key);

/* The child keeps its `next`, so a walk over the parent may go on. */
void doc_detach(struct doc *parent, const struct doc *child);

struct doc *doc_copy(struct arena *arena, const struct doc *doc);
/* Appends copies of those of the NULL-terminated `keys` that `from` has. Borrows the keys. */
void doc_copy_keys(struct arena *arena, struct doc *to, const struct doc *from, const char *const *keys);

/* Copies `overlay` into `map`: maps are merged key by key, anything else is replaced. */
void doc_merge(struct arena *arena, struct doc *map, const struct doc *overlay);

/* Equal for equal content, whatever the order of keys. */
uint64_t doc_hash(uint64_t seed, const struct doc *doc);
