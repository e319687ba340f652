/* Helpers for reading the fields that Kubernetes objects have in common. */
#include "model/read_context.h"

#include "text/time_text.h"

symbol read_symbol(struct read_context *in, const struct doc *value)
{
    return catalog_intern(in->catalog, field_text(value, "", in->err));
}

symbol_list read_symbols(struct read_context *in, const struct doc *list)
{
    list = field_list(list, in->err);
    symbol *items = arena_new(&in->catalog->arena, symbol, doc_count(list));
    size_t count = 0;
    DOC_EACH (item, list)
        items[count++] = read_symbol(in, item);
    return (symbol_list){items, count};
}

symbol read_namespace(struct read_context *in, const struct doc *object)
{
    symbol name = read_symbol(in, doc_at(object, "metadata.namespace"));
    return *name ? name : in->catalog->known.default_namespace;
}

int64_t read_timestamp_us(struct read_context *in, const struct doc *value)
{
    int64_t time_us = 0;
    const char *text = field_text(value, NULL, in->err);
    if (text && date_parse(text, &(enum date_order){DATE_ORDER_UNKNOWN}, &time_us) != DATE_READ)
        error_at(in->err, value->where, "write it like 2026-01-31T09:30:00Z", "bad %s '%s'", value->key, text);
    return time_us;
}

const struct doc *condition_of(const struct doc *object, const char *type)
{
    DOC_EACH (condition, doc_at(object, "status.conditions"))
        if (doc_text_is(condition, "type", type))
            return condition;
    return NULL;
}

const struct doc *controller_of(struct read_context *in, const struct doc *object)
{
    DOC_EACH (reference, field_list(doc_at(object, "metadata.ownerReferences"), in->err))
        if (field_bool(doc_get(reference, "controller"), false, in->err))
            return reference;
    return NULL;
}

void refuse_misspelt_keys(const struct doc *map, const char *const *keys, const char *const *other_keys,
                          struct error *err)
{
    DOC_EACH (child, field_map(map, err)) {
        if (g_strv_contains(keys, child->key) || g_strv_contains(other_keys, child->key))
            continue;
        const char *nearest = nearest_name(child->key, keys);
        if (nearest && labs((long)strlen(nearest) - (long)strlen(child->key)) <= 2)
            error_unknown(err, child->where, "key", child->key, keys);
    }
}
