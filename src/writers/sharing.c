/* Walks an object alongside its table of allowed fields, and copies and anonymises each field by its type. */
#include "writers/sharing.h"

#include <inttypes.h>

#include "base/check.h"
#include "model/pod_doc.h"
#include "readers/dumps/found_workloads.h"
#include "readers/dumps/kinds.h"
#include "text/field.h"
#include "writers/fields.h"
#include "writers/vocabulary.h"

struct sharing {
    struct aliases *aliases;
    struct arena *arena;
};

/* Returns the text to write for a field of this type, or NULL to leave the field out. */
static const char *share_text(const struct sharing *sharing, enum field_type type, const char *text)
{
    switch (type) {
    case FIELD_NAME:
        return alias_of(sharing->aliases, sharing->arena, text);
    case FIELD_VALUE:
        return alias_of_value(sharing->aliases, sharing->arena, text);
    case FIELD_RESOURCE:
        return alias_of_resource(sharing->aliases, sharing->arena, text);
    case FIELD_CHECKED:
        return text;
    case FIELD_PRESENCE:
        return "true";
    case FIELD_VERSION:
        return vocabulary_has_api_version(text) ? text : NULL;
    default:
        return NULL;
    }
}

static struct doc *share_scalar(const struct sharing *sharing, enum field_type type, const struct doc *doc)
{
    const char *text = share_text(sharing, type, doc->text ? doc->text : "");
    if (!text)
        return NULL;
    bool is_string = doc->quoted || !doc->text || type == FIELD_PRESENCE;
    return (is_string ? doc_new_string : doc_new_scalar)(sharing->arena, text, doc->where);
}

static struct doc *share(const struct sharing *sharing, const struct field *field, const struct doc *doc);

/* Adds the allowed entries of `map` to `copy`. */
static void share_entries(const struct sharing *sharing, const struct field *field, const struct doc *map,
                          struct doc *copy)
{
    DOC_EACH (entry, map) {
        if (field->type == FIELD_PARTS) {
            const struct field *part = field_called(field->parts, entry->key);
            struct doc *value = part ? share(sharing, part, entry) : NULL;
            if (value)
                doc_append(copy, part->key, value);
        } else if (entry->kind < DOC_LIST) {
            bool is_amount = field->type == FIELD_AMOUNTS;
            enum field_type type = is_amount ? FIELD_VALUE : field->type == FIELD_LABELS ? FIELD_NAME : FIELD_PRESENCE;
            doc_append(copy, share_text(sharing, is_amount ? FIELD_RESOURCE : FIELD_NAME, entry->key),
                       is_amount && !entry->text ? doc_copy(sharing->arena, entry)
                                                 : share_scalar(sharing, type, entry));
        }
    }
}

/* Returns NULL if the value is null, or does not have the shape that the field should have. */
static struct doc *share(const struct sharing *sharing, const struct field *field, const struct doc *doc)
{
    if (doc->kind == DOC_SCALAR)
        return share_scalar(sharing, field->type, doc);
    if (doc->kind == DOC_NULL || (doc->kind == DOC_MAP && field->type < FIELD_LABELS))
        return NULL;
    struct doc *copy = doc_new(sharing->arena, doc->kind, doc->where);
    if (doc->kind == DOC_MAP)
        share_entries(sharing, field, doc, copy);
    DOC_EACH (item, doc->kind == DOC_LIST ? doc : NULL) {
        struct doc *value = share(sharing, field, item);
        if (value)
            doc_append(copy, NULL, value);
    }
    return copy;
}

static struct doc *share_object(const struct sharing *sharing, const struct doc *object)
{
    const struct field *fields = fields_of_kind(doc_text_at(object, "kind"));
    CHECK(fields);
    return share(sharing, &(struct field){.type = FIELD_PARTS, .parts = fields}, object);
}

static uint64_t hash_of_template(struct arena *arena, const struct doc *workload, const char *kind)
{
    return template_hash_of(arena, pod_doc_reduce(arena, template_of(workload, kind), true, &(struct error){0}));
}

/* The hash of a workload's template goes into its pods' names, and shows whether a rollout is due. Leaving fields out
 * must not change the hash, so the copy gets an annotation with the difference. */
static void keep_template_hash(const struct sharing *sharing, const struct doc *workload, struct doc *copy)
{
    struct arena *arena = sharing->arena;
    const char *kind = doc_text_at(workload, "kind");
    const struct doc *plain = share_object(&(struct sharing){&(struct aliases){0}, arena}, workload);
    uint64_t offset = hash_of_template(arena, workload, kind) - hash_of_template(arena, plain, kind) +
                      (uint64_t)field_integer(annotation_of(workload, ANNOTATION_HASH_OFFSET), 0, INT64_MIN, INT64_MAX,
                                              &(struct error){0});
    if (offset)
        pod_doc_annotate(arena, copy, ANNOTATION_HASH_OFFSET,
                         FORMAT("%" PRId64, (int64_t)alias_of_hash(sharing->aliases, offset)));
}

struct doc *object_for_sharing(struct aliases *aliases, struct arena *arena, const struct doc *object)
{
    struct sharing sharing = {aliases, arena};
    struct doc *copy = share_object(&sharing, object);
    const char *kind = doc_text_at(object, "kind");
    if (g_strv_contains(workload_kinds, kind) && template_of(object, kind))
        keep_template_hash(&sharing, object, copy);
    return copy;
}
