/* A selector may search or order the text of an attribute, so aliases cannot stand in for either. When anonymising,
 * each selector becomes a test of one new attribute, in which every device has that selector's result. A device on
 * which the selector fails lacks the attribute. Besides those, a device keeps only the attributes that constraints
 * compare, with numbers for their names and values, and its share of a GPU. */
#include "writers/device_docs.h"

#include "model/devices/inventory.h"
#include "writers/object_docs.h"

struct disguise {
    struct arena *arena;
    const struct device_objects *objects;
    struct aliases *aliases;
};

static const char *name_of_selector(const struct disguise *disguise, const struct device_selector *selector)
{
    return arena_format(disguise->arena, "selector%zu", selector->number);
}

static const char *name_of_constraint(const struct disguise *disguise, const struct device_constraint *constraint)
{
    return arena_format(
        disguise->arena, DEVICE_DOMAIN "/attribute%" G_GUINT64_FORMAT,
        alias_of_hash(disguise->aliases, hash_text(hash_text(0, constraint->domain), constraint->name)));
}

static struct doc *first_of(const struct doc *map, const char *path)
{
    return (struct doc *)doc_first(doc_at(map, path));
}

static void disguise_selectors(const struct disguise *disguise, struct doc *holder, device_selectors selectors)
{
    doc_remove(holder, "selectors");
    FOR_EACH (selector, selectors)
        doc_put_text(disguise->arena,
                     doc_ensure(disguise->arena, doc_add_item(disguise->arena, holder, "selectors"), "cel", DOC_MAP),
                     "expression",
                     (*selector)->expression
                         ? FORMAT("device.attributes['" DEVICE_DOMAIN "'].%s", name_of_selector(disguise, *selector))
                         : "withheld()");
}

static void disguise_claim(const struct disguise *disguise, const struct doc *devices,
                           const struct resource_claim *claim)
{
    struct doc *item = first_of(devices, "constraints");
    for (size_t i = 0; item && i < claim->constraints.count; i++, item = item->next) {
        const struct device_constraint *constraint = &claim->constraints.items[i];
        doc_remove(item, "matchAttribute");
        doc_put_text(disguise->arena, item, constraint->is_distinct ? "distinctAttribute" : "matchAttribute",
                     name_of_constraint(disguise, constraint));
    }
    item = first_of(devices, "requests");
    for (size_t i = 0; item && i < claim->requests.count; i++, item = item->next) {
        const struct device_request *request = &claim->requests.items[i];
        struct doc *exactly = (struct doc *)doc_get(item, "exactly"), *body = request->has_alternatives
                                                                                  ? first_of(item, "firstAvailable")
                                                                              : exactly ? exactly
                                                                                        : item;
        /* A claim that mixes the forms has selectors which podsim does not read. */
        if (body != item)
            doc_remove(item, "selectors");
        if (body != exactly)
            doc_remove(item, "exactly");
        for (size_t j = 0; body && j < request->demands.count; j++, body = body->next)
            disguise_selectors(disguise, body, request->demands.items[j].selectors);
    }
}

static void put_attribute(const struct disguise *disguise, struct doc *attributes, const char *name, const char *type,
                          const char *value)
{
    doc_put(doc_ensure(disguise->arena, attributes, arena_format(disguise->arena, "%s", name), DOC_MAP), type,
            doc_new_scalar(disguise->arena, value, attributes->where));
}

static void put_selections(const struct disguise *disguise, struct doc *attributes, const struct device *device,
                           device_selectors selectors)
{
    FOR_EACH (selector, selectors) {
        enum selection selection = device_selectors_test((device_selectors){selector, 1}, device->traits);
        const char *name = FORMAT(DEVICE_DOMAIN "/selector%zu", (*selector)->number);
        if (selection != SELECTION_ERROR && !doc_get(attributes, name))
            put_attribute(disguise, attributes, name, "bool", selection == SELECTION_YES ? "true" : "false");
    }
}

static void put_compared(const struct disguise *disguise, struct doc *attributes, const struct device *device,
                         const struct device_constraint *constraint)
{
    const struct cel_value *value = device_attribute(device->traits, constraint->domain, constraint->name);
    if (!value)
        return;
    uint64_t content = hash_text(hash_mix(value->type, (uint64_t)value->number), value->text ? value->text : "");
    put_attribute(disguise, attributes, name_of_constraint(disguise, constraint), "int",
                  FORMAT("%" G_GUINT64_FORMAT, alias_of_hash(disguise->aliases, content)));
}

static int64_t gpu_milli_of(const struct device_inventory *inventory, const struct device *listed)
{
    FOR_EACH (node, inventory->nodes)
        for (size_t i = 0; node->node == listed->node && i < node->devices.count; i++)
            if (node->devices.items[i].id == listed->id)
                return node->devices.items[i].gpu_milli;
    return 0;
}

static void disguise_counters(const struct disguise *disguise, const struct doc *sets)
{
    DOC_EACH (set, sets)
        for (struct doc *counter = first_of(set, "counters"); counter; counter = counter->next)
            counter->key = alias_of(disguise->aliases, disguise->arena, counter->key);
}

static void disguise_device(const struct disguise *disguise, struct doc *item, const struct device *device)
{
    struct doc *body = (struct doc *)device_body(item);
    for (const char *const *key = NAMES("attributes", "capacity"); *key; key++) {
        doc_remove(item, *key);
        doc_remove(body, *key);
    }
    if (body != item)
        doc_remove(item, "consumesCounters");
    struct doc *attributes = doc_ensure(disguise->arena, body, "attributes", DOC_MAP);
    put_attribute(disguise, attributes, DEVICE_DOMAIN "/" ATTRIBUTE_GPU_MILLI, "int",
                  FORMAT("%" G_GINT64_FORMAT, gpu_milli_of(disguise->objects->inventory, device)));
    FOR_EACH (class, disguise->objects->classes)
        put_selections(disguise, attributes, device, class->selectors);
    FOR_EACH (claim, disguise->objects->claims) {
        FOR_EACH (constraint, (*claim)->constraints)
            put_compared(disguise, attributes, device, constraint);
        FOR_EACH (request, (*claim)->requests)
            FOR_EACH (demand, request->demands)
                put_selections(disguise, attributes, device, demand->selectors);
    }
    disguise_counters(disguise, doc_get(body, "consumesCounters"));
}

/* Returns false if the cluster no longer has the object, because an applied one has replaced it. */
static bool disguise_object(const struct disguise *disguise, struct doc *object)
{
    struct doc *spec = doc_ensure(disguise->arena, object, "spec", DOC_MAP);
    const char *kind = doc_text_at(object, "kind"), *name = doc_text_at(object, "metadata.name"),
               *namespace = doc_text_at(object, "metadata.namespace");
    FOR_EACH (class, disguise->objects->classes) {
        if (strcmp(kind, "DeviceClass") == 0 && strcmp(class->name, name) == 0) {
            disguise_selectors(disguise, spec, class->selectors);
            return true;
        }
    }
    FOR_EACH (slice, disguise->objects->slices) {
        if (strcmp(kind, "ResourceSlice") != 0 || strcmp(slice->name, name) != 0 || slice->content != doc_hash(0, spec))
            continue;
        struct doc *item = first_of(spec, "devices");
        for (size_t i = 0; item && i < slice->devices.count; i++, item = item->next)
            disguise_device(disguise, item, &slice->devices.items[i]);
        disguise_counters(disguise, doc_get(spec, "sharedCounters"));
        return true;
    }
    FOR_EACH (claim, disguise->objects->claims) {
        if (strcmp(kind, (*claim)->is_template ? "ResourceClaimTemplate" : "ResourceClaim") != 0 ||
            strcmp((*claim)->name, name) != 0 || strcmp((*claim)->namespace, *namespace ? namespace : "default") != 0 ||
            (*claim)->content != doc_hash(0, spec))
            continue;
        disguise_claim(disguise, doc_at(spec, (*claim)->is_template ? "spec.devices" : "devices"), *claim);
        return true;
    }
    return strcmp(kind, "DeviceTaintRule") == 0;
}

const struct doc *device_doc_prepare(struct arena *arena, const struct device_objects *objects, struct aliases *aliases,
                                     const struct doc *object)
{
    struct doc *copy = doc_copy(arena, object);
    if (objects->is_recorded)
        doc_remove(copy, "status");
    return !aliases->are_used || disguise_object(&(struct disguise){arena, objects, aliases}, copy) ? copy : NULL;
}
