/* Walks an object alongside its table of allowed fields, and copies and anonymises each field by its type. */
#include "writers/redact.h"

#include <inttypes.h>

#include "base/check.h"
#include "model/pod_doc.h"
#include "readers/dumps/found_workloads.h"
#include "readers/dumps/kinds.h"
#include "text/field.h"
#include "writers/fields.h"
#include "writers/well_known.h"

struct redactor {
    struct aliases *aliases;
    struct arena *arena;
};

/* Returns the text to write for a field of this type, or NULL to leave the field out. */
static const char *redact_text(const struct redactor *redactor, enum field_type type, const char *text)
{
    switch (type) {
    case FIELD_NAME:
        return alias_of(redactor->aliases, redactor->arena, text);
    case FIELD_VALUE:
        return alias_of_value(redactor->aliases, redactor->arena, text);
    case FIELD_RESOURCE:
        return alias_of_resource(redactor->aliases, redactor->arena, text);
    case FIELD_CHECKED:
        return text;
    case FIELD_PRESENCE:
        return "true";
    case FIELD_VERSION:
        return is_well_known_api_version(text) ? text : NULL;
    default:
        return NULL;
    }
}

static struct doc *redact_scalar(const struct redactor *redactor, enum field_type type, const struct doc *doc)
{
    const char *text = redact_text(redactor, type, doc->text ? doc->text : "");
    if (!text)
        return NULL;
    bool is_string = doc->quoted || !doc->text || type == FIELD_PRESENCE;
    return (is_string ? doc_new_string : doc_new_scalar)(redactor->arena, text, doc->where);
}

static struct doc *redact(const struct redactor *redactor, const struct field *field, const struct doc *doc);

/* Whether the map is a requirement whose values are bounds or sizes, which an alias could not stand for. */
static bool compares_numbers(const struct doc *map)
{
    return doc_text_is(map, "operator", "Gt") || doc_text_is(map, "operator", "Lt") ||
           (doc_get(map, "key") && doc_get(map, "key")->text && is_measure_of_type(doc_get(map, "key")->text));
}

/* Adds the allowed entries of `map` to `copy`. */
static void redact_entries(const struct redactor *redactor, const struct field *field, const struct doc *map,
                           struct doc *copy)
{
    DOC_EACH (entry, map) {
        if (field->type == FIELD_PARTS) {
            const struct field *part = fields_find(field->parts, entry->key);
            bool is_bound = part && strcmp(part->key, "values") == 0 && compares_numbers(map);
            struct doc *value =
                part ? redact(redactor, is_bound ? &(struct field){.type = FIELD_VALUE} : part, entry) : NULL;
            if (value)
                doc_append(copy, part->key, value);
        } else if (field->type == FIELD_ENTRIES) {
            if (entry->kind == DOC_MAP)
                doc_append(copy, entry->key, redact(redactor, &(struct field){NULL, FIELD_PARTS, field->parts}, entry));
        } else if (entry->kind < DOC_LIST) {
            bool is_amount = field->type == FIELD_AMOUNTS;
            enum field_type type = is_amount || (field->type == FIELD_LABELS && is_measure_of_type(entry->key))
                                       ? FIELD_VALUE
                                   : field->type == FIELD_LABELS ? FIELD_NAME
                                                                 : FIELD_PRESENCE;
            doc_append(copy, redact_text(redactor, is_amount ? FIELD_RESOURCE : FIELD_NAME, entry->key),
                       is_amount && !entry->text ? doc_copy(redactor->arena, entry)
                                                 : redact_scalar(redactor, type, entry));
        }
    }
}

/* Returns NULL if the value is null, or does not have the shape that the field should have. */
static struct doc *redact(const struct redactor *redactor, const struct field *field, const struct doc *doc)
{
    if (doc->kind == DOC_SCALAR)
        return redact_scalar(redactor, field->type, doc);
    if (doc->kind == DOC_NULL || (doc->kind == DOC_MAP && field->type < FIELD_LABELS))
        return NULL;
    struct doc *copy = doc_new(redactor->arena, doc->kind, doc->where);
    if (doc->kind == DOC_MAP)
        redact_entries(redactor, field, doc, copy);
    DOC_EACH (item, doc->kind == DOC_LIST ? doc : NULL) {
        struct doc *value = redact(redactor, field, item);
        if (value)
            doc_append(copy, NULL, value);
    }
    return copy;
}

static struct doc *redact_fields(const struct redactor *redactor, const struct doc *object)
{
    const struct field *fields = fields_of_kind(doc_text_at(object, "kind"));
    CHECK(fields);
    return redact(redactor, &(struct field){.type = FIELD_PARTS, .parts = fields}, object);
}

static uint64_t hash_of_template(struct arena *arena, const struct doc *workload, const char *kind)
{
    return template_hash_of(arena, pod_doc_reduce(arena, template_of(workload, kind), true, &(struct error){0}));
}

/* The hash of a workload's template goes into its pods' names, and shows whether a rollout is due. Leaving fields out
 * must not change the hash, so the copy gets an annotation with the difference. */
static void keep_template_hash(const struct redactor *redactor, const struct doc *workload, struct doc *copy)
{
    struct arena *arena = redactor->arena;
    const char *kind = doc_text_at(workload, "kind");
    const struct doc *plain = redact_fields(&(struct redactor){&(struct aliases){0}, arena}, workload);
    uint64_t offset = hash_of_template(arena, workload, kind) - hash_of_template(arena, plain, kind) +
                      (uint64_t)field_integer(annotation_of(workload, ANNOTATION_HASH_OFFSET), 0, INT64_MIN, INT64_MAX,
                                              &(struct error){0});
    if (offset)
        pod_doc_annotate(arena, copy, ANNOTATION_HASH_OFFSET,
                         FORMAT("%" PRId64, (int64_t)alias_of_hash(redactor->aliases, offset)));
}

/* The module has matched the object's kind and API group, so neither names anything of the user's. */
static struct doc *redact_module_object(const struct redactor *redactor, const struct field *fields,
                                        const struct doc *object)
{
    const struct field whole =
        FIELD_MAP(NULL, {"apiVersion", FIELD_CHECKED}, {"kind", FIELD_CHECKED},
                  FIELD_MAP("metadata", {"name", FIELD_NAME}, {"namespace", FIELD_NAME}), {NULL, FIELD_PARTS, fields});
    return redact(redactor, &whole, object);
}

struct doc *redact_object(const struct catalog *catalog, struct aliases *aliases, struct arena *arena,
                          const struct doc *object)
{
    struct redactor redactor = {aliases, arena};
    const char *kind = doc_text_at(object, "kind");
    const struct object_kind *module_kind = module_kind_of(catalog, object, kind);
    if (module_kind && module_kind->fields)
        return redact_module_object(&redactor, module_kind->fields, object);
    struct doc *copy = redact_fields(&redactor, object);
    if (g_strv_contains(workload_kinds, kind) && template_of(object, kind))
        keep_template_hash(&redactor, object, copy);
    return copy;
}
