/* Reads ResourceSlices, DeviceClasses and DeviceTaintRules, in any version of resource.k8s.io since v1alpha3. */
#include "model/devices/resource_slice.h"

#include "base/hash.h"
#include "model/quantity.h"

uint64_t device_id(const char *driver, const char *pool, const char *name)
{
    return hash_text(hash_text(hash_text(0, driver), pool), name);
}

const struct doc *device_body(const struct doc *device)
{
    return doc_get(device, "basic") ? doc_get(device, "basic") : device;
}

/* Reads a taint and those after it. Only two effects keep claims away. */
static taint_list read_taints(struct read_context *in, const struct doc *first)
{
    VEC(struct taint) found = {0};
    for (const struct doc *item = first; item; item = item->key ? NULL : item->next) {
        unsigned effect = doc_text_is(item, "effect", "NoSchedule")  ? EFFECT_NO_SCHEDULE
                          : doc_text_is(item, "effect", "NoExecute") ? EFFECT_NO_EXECUTE
                                                                     : 0;
        if (effect)
            vec_push(&found, (struct taint){read_symbol(in, doc_get(item, "key")),
                                            read_symbol(in, doc_get(item, "value")), effect});
    }
    taint_list taints;
    arena_keep(&in->catalog->arena, &taints, &found);
    return taints;
}

/* Reads a list of sets of counters. Each set has its name under `name_key`. */
static counter_list read_counters(struct read_context *in, const struct resource_slice *slice, const struct doc *sets,
                                  const char *name_key)
{
    VEC(struct counter) found = {0};
    DOC_EACH (item, field_list(sets, in->err)) {
        uint64_t set = ~device_id(slice->driver, slice->pool, doc_text_at(item, name_key));
        DOC_EACH (entry, field_map(doc_get(item, "counters"), in->err))
            vec_push(&found, (struct counter){
                                 set, hash_text(set, entry->key),
                                 quantity_read_milli(doc_text_at(entry, "value"), "counter", entry->where, in->err)});
    }
    counter_list counters;
    arena_keep(&in->catalog->arena, &counters, &found);
    return counters;
}

static struct device read_device(struct read_context *in, const struct resource_slice *slice, const struct doc *spec,
                                 const struct doc *item)
{
    const struct doc *body = field_map(device_body(item), in->err);
    const struct doc *place = field_bool(doc_get(spec, "perDeviceNodeSelection"), false, in->err) ? body : spec;
    struct device device = {
        .driver = slice->driver,
        .pool = slice->pool,
        .name = read_symbol(in, field_required(item, "name", in->err)),
        .traits = device_traits_read(in, slice->driver, body),
        .is_local = place == spec && *doc_text_at(spec, "nodeName"),
        .node = *doc_text_at(place, "nodeName") ? read_symbol(in, doc_get(place, "nodeName")) : NULL,
        .nodes = node_terms_read(in, doc_get(place, "nodeSelector")),
        .taints = read_taints(in, doc_first(field_list(doc_get(body, "taints"), in->err))),
        .counters = read_counters(in, slice, doc_get(body, "consumesCounters"), "counterSet"),
    };
    device.id = device_id(device.driver, device.pool, device.name);
    if (!device.node && !device.nodes.present && !field_bool(doc_get(place, "allNodes"), false, in->err))
        error_at(in->err, spec->where, "give it nodeName, nodeSelector or allNodes",
                 "the ResourceSlice %s does not say which nodes reach its devices", slice->name);
    if (field_bool(doc_get(body, "allowMultipleAllocations"), false, in->err))
        device.unsimulated = (struct unsimulated){
            "devices that several claims share by capacity (allowMultipleAllocations) are not simulated", item->where};
    return device;
}

struct resource_slice resource_slice_read(struct read_context *in, const struct doc *object)
{
    const struct doc *spec = field_map(field_required(object, "spec", in->err), in->err);
    refuse_misspelt_keys(spec, NAMES("devices", "nodeName", "nodeSelector", "allNodes"), NAMES("driver"), in->err);
    struct resource_slice slice = {
        .name = read_symbol(in, field_required(object, "metadata.name", in->err)),
        .driver = read_symbol(in, field_required(spec, "driver", in->err)),
        .pool = read_symbol(in, field_required(spec, "pool.name", in->err)),
        .generation = field_integer(doc_at(spec, "pool.generation"), 0, 0, INT64_MAX, in->err),
        .slices_in_pool = field_integer(doc_at(spec, "pool.resourceSliceCount"), 0, 1, INT64_MAX, in->err),
        .content = doc_hash(0, spec),
    };
    slice.counters = read_counters(in, &slice, doc_get(spec, "sharedCounters"), "name");
    READ_LIST(in, struct device, slice.devices, item, doc_get(spec, "devices"), read_device(in, &slice, spec, item));
    return slice;
}

struct device_class device_class_read(struct read_context *in, const struct doc *object)
{
    const struct doc *spec = field_map(doc_get(object, "spec"), in->err);
    refuse_misspelt_keys(spec, NAMES("selectors", "extendedResourceName"), NAMES("config"), in->err);
    return (struct device_class){read_symbol(in, field_required(object, "metadata.name", in->err)),
                                 read_symbol(in, doc_get(spec, "extendedResourceName")),
                                 read_timestamp_us(in, doc_at(object, "metadata.creationTimestamp")),
                                 device_selectors_read(in, doc_get(spec, "selectors"))};
}

/* A rule without a selector applies to no device. */
struct device_taint_rule device_taint_rule_read(struct read_context *in, const struct doc *object)
{
    const struct doc *selector = field_map(doc_at(object, "spec.deviceSelector"), in->err);
    struct device_taint_rule rule = {
        read_symbol(in, field_required(object, "metadata.name", in->err)), read_symbol(in, doc_get(selector, "driver")),
        read_symbol(in, doc_get(selector, "pool")), read_symbol(in, doc_get(selector, "device")),
        read_taints(in, selector ? doc_at(object, "spec.taint") : NULL)};
    if (selector && (doc_get(selector, "deviceClassName") || doc_get(selector, "selectors"))) {
        rule.unsimulated = (struct unsimulated){
            "a DeviceTaintRule that goes by a class or by selectors is not simulated", object->where};
    }
    return rule;
}
