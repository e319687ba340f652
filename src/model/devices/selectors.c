/* Reads devices' attributes and selectors. The variable `device` mirrors DeviceMatches in
 * k8s.io/dynamic-resource-allocation/cel/compile.go. */
#include "model/devices/selectors.h"

#include "base/hash.h"
#include "model/cel/semver.h"
#include "model/quantity.h"

/* The heads of the catalog's two lists, which have the newest first. */
struct registry {
    const struct device_traits *traits;
    struct device_selector *selectors;
};

static struct registry *registry_of(struct catalog *catalog)
{
    uint64_t key = hash_text(0, "device registry");
    struct registry *registry = map_get(&catalog->derived, key);
    if (!registry)
        map_put(&catalog->derived, key, registry = arena_new(&catalog->arena, struct registry, 1));
    return registry;
}

static struct cel_value read_attribute(struct read_context *in, const struct doc *entry)
{
    const struct doc *value = doc_first(field_strict_map(entry, NAMES("int", "bool", "string", "version"), in->err));
    if (!value || value->next) {
        error_at(in->err, entry->where, "write it like {string: a100}; the other types are int, bool and version",
                 "the attribute %s must have exactly one value", entry->key);
        return (struct cel_value){CEL_BOOL};
    }
    if (g_strcmp0(value->key, "int") == 0)
        return (struct cel_value){CEL_INT, .number = field_integer(value, 0, INT64_MIN, INT64_MAX, in->err)};
    if (g_strcmp0(value->key, "bool") == 0)
        return (struct cel_value){CEL_BOOL, .number = field_bool(value, false, in->err)};
    struct cel_value text = {g_strcmp0(value->key, "version") == 0 ? CEL_VERSION : CEL_STRING,
                             .text = read_symbol(in, value)};
    if (text.type == CEL_VERSION && !semver_parse(text.text, &(struct semver){0}))
        error_at(in->err, value->where, "write three numbers, like 1.2.0", "'%s' is not a semantic version", text.text);
    return text;
}

/* Before v1beta1, a capacity was the quantity itself. */
static struct cel_value read_capacity(struct read_context *in, const struct doc *entry)
{
    const struct doc *value = entry->kind == DOC_MAP ? field_required(entry, "value", in->err) : entry;
    return (struct cel_value){CEL_QUANTITY, .number = quantity_read_milli(field_text(value, "0", in->err), "capacity",
                                                                          entry->where, in->err)};
}

static symbol domain_of(struct read_context *in, symbol driver, const char *name)
{
    return strchr(name, '/') ? catalog_intern(in->catalog, FORMAT("%.*s", (int)strcspn(name, "/"), name)) : driver;
}

/* Turns a map with keys such as DOMAIN/NAME into a map of maps. A key without a domain is in the driver's. */
static struct cel_value read_by_domain(struct read_context *in, symbol driver, const struct doc *device,
                                       const char *key,
                                       struct cel_value (*read)(struct read_context *, const struct doc *))
{
    const struct doc *map = field_map(doc_get(device, key), in->err);
    symbol_array names = {0};
    DOC_EACH (entry, map)
        symbols_add(&names, domain_of(in, driver, entry->key));
    VEC(struct cel_value) domains = {0};
    FOR_EACH (name, names) {
        VEC(struct cel_value) values = {0};
        DOC_EACH (entry, map) {
            if (domain_of(in, driver, entry->key) != *name)
                continue;
            const char *slash = strchr(entry->key, '/');
            vec_push(&values, read(in, entry));
            vec_last(&values).key = catalog_intern(in->catalog, slash ? slash + 1 : entry->key);
        }
        struct cel_value domain = {CEL_MAP, .key = *name};
        arena_keep(&in->catalog->arena, &domain.items, &values);
        vec_push(&domains, domain);
    }
    struct cel_value all = {CEL_MAP, .has_default = true, .key = key};
    arena_keep(&in->catalog->arena, &all.items, &domains);
    vec_free(&names);
    return all;
}

enum { FIELD_ATTRIBUTES = 1 };

const struct device_traits *device_traits_read(struct read_context *in, symbol driver, const struct doc *device)
{
    bool is_shared = field_bool(doc_get(device, "allowMultipleAllocations"), false, in->err);
    uint64_t content = hash_text(hash_text(is_shared, "device traits"), driver);
    content = doc_hash(doc_hash(content, doc_get(device, "attributes")), doc_get(device, "capacity"));
    struct device_traits *traits = map_get(&in->catalog->derived, content);
    if (traits)
        return traits;
    const struct cel_value fields[] = {
        {CEL_STRING, .text = driver, .key = "driver"},
        [FIELD_ATTRIBUTES] = read_by_domain(in, driver, device, "attributes", read_attribute),
        read_by_domain(in, driver, device, "capacity", read_capacity),
        {CEL_BOOL, .number = is_shared, .key = "allowMultipleAllocations"},
    };
    struct registry *registry = registry_of(in->catalog);
    map_put(&in->catalog->derived, content, traits = arena_new(&in->catalog->arena, struct device_traits, 1));
    *traits = (struct device_traits){
        registry->traits ? registry->traits->number + 1 : 0,
        {CEL_MAP, .items = {arena_copy(&in->catalog->arena, fields, sizeof fields), COUNT_OF(fields)}},
        registry->traits};
    return registry->traits = traits;
}

const struct cel_value *device_attribute(const struct device_traits *traits, const char *domain, const char *name)
{
    const struct cel_value *values = cel_find(&traits->value.items.items[FIELD_ATTRIBUTES], domain);
    return values ? cel_find(values, name) : NULL;
}

static const struct device_selector *read_selector(struct read_context *in, const struct doc *item)
{
    const struct doc *value = field_required(item, "cel.expression", in->err);
    const char *text = field_text(value, "true", in->err), *problem = NULL;
    uint64_t content = hash_text(hash_text(0, "device selector"), text);
    struct device_selector *selector = map_get(&in->catalog->derived, content);
    if (selector)
        return selector;
    struct arena *arena = &in->catalog->arena;
    struct registry *registry = registry_of(in->catalog);
    map_put(&in->catalog->derived, content, selector = arena_new(arena, struct device_selector, 1));
    *selector = (struct device_selector){registry->selectors ? registry->selectors->number + 1 : 0,
                                         cel_parse(arena, text, &problem), .earlier = registry->selectors};
    if (problem && value)
        selector->unsimulated =
            (struct unsimulated){arena_format(arena, "cannot evaluate this selector: %s", problem), value->where};
    return registry->selectors = selector;
}

device_selectors device_selectors_read(struct read_context *in, const struct doc *list)
{
    device_selectors selectors;
    READ_LIST(in, const struct device_selector *, selectors, item, list, read_selector(in, item));
    return selectors;
}

static enum selection evaluate(const struct device_selector *selector, const struct device_traits *traits,
                               struct arena *scratch)
{
    if (!selector->expression)
        return SELECTION_YES;
    arena_reset(scratch);
    struct cel_value result = cel_evaluate(selector->expression, &traits->value, scratch);
    return result.type == CEL_ERROR ? SELECTION_ERROR : result.number ? SELECTION_YES : SELECTION_NO;
}

void device_selectors_evaluate(struct catalog *catalog)
{
    const struct registry *registry = registry_of(catalog);
    size_t count = registry->traits ? registry->traits->number + 1 : 0;
    struct arena scratch = {0};
    for (struct device_selector *selector = registry->selectors; selector; selector = selector->earlier) {
        size_t known = selector->selections.count;
        if (known == count)
            continue;
        uint8_t *selections = arena_new(&catalog->arena, uint8_t, count);
        for (const struct device_traits *traits = registry->traits; traits; traits = traits->earlier)
            selections[traits->number] = traits->number < known ? selector->selections.items[traits->number]
                                                                : (uint8_t)evaluate(selector, traits, &scratch);
        selector->selections.items = selections;
        selector->selections.count = count;
    }
    arena_free(&scratch);
}

void device_selectors_describe_error(device_selectors selectors, const struct device_traits *traits, GString *out)
{
    size_t at = 0;
    while (selectors.items[at]->selections.items[traits->number] != SELECTION_ERROR)
        at++;
    struct arena scratch = {0};
    g_string_append_printf(out, "selector #%zu: CEL runtime error: %s", at,
                           cel_evaluate(selectors.items[at]->expression, &traits->value, &scratch).text);
    arena_free(&scratch);
}
