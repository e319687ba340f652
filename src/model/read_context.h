/* The context that every reader of Kubernetes objects needs, and helpers for the fields that objects have in common. */
#pragma once

#include "base/warnings.h"
#include "model/catalog.h"
#include "text/field.h"

struct read_context {
    struct catalog *catalog;
    struct warnings *warnings;
    struct error *err;
};

/* Interns a scalar. An absent value gives the empty symbol. */
symbol read_symbol(struct read_context *in, const struct doc *value);
symbol_list read_symbols(struct read_context *in, const struct doc *list);

/* The object's namespace, or "default". */
symbol read_namespace(struct read_context *in, const struct doc *object);

/* Fills `list`, a LIST of `type`, by evaluating `value` with `item` set to each map in the document list `docs`. */
#define READ_LIST(in, type, list, item, docs, value) \
    do { \
        const struct doc *item##_all = field_list(docs, (in)->err); \
        __typeof__(type) *item##_slots = \
            item##_all ? arena_new(&(in)->catalog->arena, type, doc_count(item##_all)) : NULL; \
        (list).items = item##_slots; \
        (list).count = 0; \
        DOC_EACH (item, item##_all) \
            if (field_map(item, (in)->err)) \
                item##_slots[(list).count++] = (value); \
    } while (0)

/* Microseconds since 1970; 0 if the value is absent. */
int64_t read_timestamp_us(struct read_context *in, const struct doc *value);

static inline const struct doc *annotation_of(const struct doc *object, const char *key)
{
    return doc_get(doc_at(object, "metadata.annotations"), key);
}

/* The entry of status.conditions with this type, or NULL. */
const struct doc *condition_of(const struct doc *object, const char *type);

/* The entry of ownerReferences that is the object's controller, or NULL. */
const struct doc *controller_of(struct read_context *in, const struct doc *object);

/* Sets an error for a key that looks like a misspelling of one of `keys`. Other unknown keys are allowed, because
 * Kubernetes gains fields. `other_keys` lists valid keys that must not be taken for misspellings. */
void refuse_misspelt_keys(const struct doc *map, const char *const *keys, const char *const *other_keys,
                          struct error *err);
