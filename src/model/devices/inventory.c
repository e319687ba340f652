/* Sorts slices into pools, their devices by node, and claims by key. The pools mirror GatherPools in
 * k8s.io/dynamic-resource-allocation/structured. */
#include "model/devices/inventory.h"

#include "base/hash.h"
#include "model/devices/gpu_shares.h"

struct node_entry {
    symbol name;
    VEC(struct device) devices;
    uint64_t content;
};

struct builder {
    struct catalog *catalog;
    const struct device_objects *objects;
    VEC(struct node_entry) nodes; /* The one without a name has the network's devices. */
    struct map node_numbers;
};

static int compare_slices(const void *left, const void *right)
{
    const struct resource_slice *a = left, *b = right;
    return a->driver != b->driver           ? strcmp(a->driver, b->driver)
           : a->pool != b->pool             ? strcmp(a->pool, b->pool)
           : a->generation != b->generation ? COMPARE(b->generation, a->generation)
                                            : strcmp(a->name, b->name);
}

static void apply_taint_rules(const struct builder *builder, struct device *device)
{
    VEC(struct taint) taints = {0};
    vec_append(&taints, device->taints);
    FOR_EACH (rule, builder->objects->taint_rules) {
        if ((*rule->driver && rule->driver != device->driver) || (*rule->pool && rule->pool != device->pool) ||
            (*rule->device && rule->device != device->name))
            continue;
        if (rule->unsimulated.what)
            device->unsimulated = rule->unsimulated;
        else
            vec_append(&taints, rule->taints);
    }
    arena_keep(&builder->catalog->arena, &device->taints, &taints);
}

/* `offered` has the pool's counters by id. One that is not on offer has the limit 0. */
static counter_list with_limits(struct arena *arena, counter_list counters, const struct map *offered)
{
    struct counter *copies = arena_copy(arena, counters.items, counters.count * sizeof *copies);
    for (size_t i = 0; i < counters.count; i++) {
        const struct counter *offer = map_get(offered, copies[i].id);
        copies[i].limit = offer ? offer->amount : 0;
    }
    return (counter_list){copies, counters.count};
}

static void add_device(struct builder *builder, const struct resource_slice *slice, struct device device)
{
    symbol name = device.is_local ? device.node : NULL;
    size_t number = map_number(&builder->node_numbers, (uintptr_t)name);
    vec_cover(&builder->nodes, number);
    struct node_entry *node = &builder->nodes.items[number];
    apply_taint_rules(builder, &device);
    node->name = name;
    node->content = hash_mix(hash_mix(node->content, slice->content),
                             device.taints.count * 4 + (size_t)device.is_pool_incomplete * 2 + device.is_pool_invalid);
    FOR_EACH (taint, device.taints)
        node->content = hash_text(hash_text(node->content, taint->key), taint->value);
    vec_push(&node->devices, device);
}

/* The slices are those of one pool's newest generation. */
static void add_pool(struct builder *builder, const struct resource_slice *slices, size_t count)
{
    struct map ids = {0}, added = {0}, counters = {0};
    size_t devices = 0;
    for (const struct resource_slice *slice = slices; slice < slices + count; slice++) {
        devices += slice->devices.count;
        FOR_EACH (device, slice->devices)
            map_number(&ids, device->id);
        FOR_EACH (counter, slice->counters)
            map_put(&counters, counter->id, counter);
    }
    for (const struct resource_slice *slice = slices; slice < slices + count; slice++) {
        FOR_EACH (listed, slice->devices) {
            /* A recording also has the slices that a restarted driver has since replaced. */
            if (builder->objects->is_recorded && map_get(&added, listed->id))
                continue;
            map_put(&added, listed->id, listed);
            struct device device = *listed;
            device.is_pool_incomplete = (int64_t)count < slice->slices_in_pool;
            device.is_pool_invalid = map_count(&ids) != devices && !builder->objects->is_recorded;
            device.counters = with_limits(&builder->catalog->arena, device.counters, &counters);
            add_device(builder, slice, device);
        }
    }
    map_free(&ids);
    map_free(&added);
    map_free(&counters);
}

static void add_pools(struct builder *builder)
{
    VEC(struct resource_slice) slices = {0};
    vec_append(&slices, builder->objects->slices);
    vec_sort(&slices, compare_slices);
    for (size_t first = 0, end = 0; first < slices.count; first = end) {
        const struct resource_slice *newest = &slices.items[first];
        size_t count = 0;
        for (;
             end < slices.count && slices.items[end].driver == newest->driver && slices.items[end].pool == newest->pool;
             end++)
            count += slices.items[end].generation == newest->generation;
        add_pool(builder, newest, count);
    }
    vec_free(&slices);
}

/* Fills in `by_id`, which maps the id of each device to the inventory's copy. */
static void keep_devices(struct builder *builder, struct device_inventory *inventory, struct map *by_id)
{
    VEC(struct local_devices) nodes = {0};
    FOR_EACH (node, builder->nodes) {
        struct local_devices local = {node->name, .content = node->content, .inventory = inventory};
        if (node->name)
            local.gpu_milli = gpu_shares_assign(node->devices.items, node->devices.count);
        arena_keep(&builder->catalog->arena, &local.devices, &node->devices);
        FOR_EACH (device, local.devices)
            map_put(by_id, device->id, device);
        if (node->name)
            vec_push(&nodes, local);
        else
            inventory->network_devices = local.devices;
    }
    arena_keep(&builder->catalog->arena, &inventory->nodes, &nodes);
}

/* A device that no slice lists any more is left out. */
static const struct allocation *allocation_of(struct arena *arena, const struct claim_status *status,
                                              const struct map *by_id)
{
    struct allocation allocation = {.nodes = &status->nodes, .preference = status->preference};
    VEC(const struct device *) devices = {0};
    FOR_EACH (id, status->devices) {
        const struct device *device = map_get(by_id, *id);
        if (device)
            vec_push(&devices, device);
        if (device && device->is_local)
            allocation.node = device->node;
    }
    arena_keep(arena, &allocation.devices, &devices);
    return arena_copy(arena, &allocation, sizeof allocation);
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(((const struct listed_claim *)a)->key, ((const struct listed_claim *)b)->key);
}

static void keep_claims(const struct builder *builder, struct device_inventory *inventory, const struct map *by_id)
{
    struct arena *arena = &builder->catalog->arena;
    VEC(struct listed_claim) claims = {0};
    FOR_EACH (item, builder->objects->claims) {
        const struct resource_claim *claim = *item;
        struct listed_claim listed = {claim_key_by_name(claim->namespace, claim->name, claim->is_template), claim};
        if (claim->status.is_allocated && !builder->objects->is_recorded)
            listed.allocation = allocation_of(arena, &claim->status, by_id);
        vec_push(&claims, listed);
        if (claim->pod) {
            listed.key = claim_key_by_pod(claim->namespace, claim->pod, claim->entry);
            vec_push(&claims, listed);
        }
    }
    vec_sort(&claims, compare_keys);
    arena_keep(arena, &inventory->claims, &claims);
}

const struct device_inventory *device_inventory_create(struct catalog *catalog, const struct device_objects *objects)
{
    struct device_inventory *inventory = arena_new(&catalog->arena, struct device_inventory, 1);
    *inventory = (struct device_inventory){
        catalog,
        {arena_copy(&catalog->arena, objects->classes.items, objects->classes.count * sizeof(struct device_class)),
         objects->classes.count}};
    struct builder builder = {catalog, objects};
    struct map by_id = {0};
    catalog->has_devices = true;
    device_selectors_evaluate(catalog);
    add_pools(&builder);
    keep_devices(&builder, inventory, &by_id);
    keep_claims(&builder, inventory, &by_id);
    vec_free(&builder.nodes);
    map_free(&builder.node_numbers);
    map_free(&by_id);
    return inventory;
}

uint64_t claim_key_by_name(symbol namespace, const char *name, bool is_template)
{
    return hash_text(hash_text(is_template, namespace), name);
}

uint64_t claim_key_by_pod(symbol namespace, const char *pod, const char *entry)
{
    return hash_text(claim_key_by_name(namespace, pod, false), entry);
}

const struct listed_claim *inventory_claim(const struct device_inventory *inventory, uint64_t key)
{
    return inventory && inventory->claims.count
               ? bsearch(&(struct listed_claim){key}, inventory->claims.items, inventory->claims.count,
                         sizeof(struct listed_claim), compare_keys)
               : NULL;
}

const struct device_class *inventory_class(const struct device_inventory *inventory, symbol name)
{
    FOR_EACH (class, inventory->classes)
        if (class->name == name)
            return class;
    return NULL;
}

/* Every class serves a resource that is named after it. Of several that state the same name, the newest serves it. */
const struct device_class *inventory_class_serving(const struct device_inventory *inventory, int resource)
{
    static const char prefix[] = "deviceclass.resource.kubernetes.io/";
    symbol name = inventory->catalog->resources[resource].name;
    const struct device_class *best = NULL;
    FOR_EACH (class, inventory->classes) {
        if (g_str_has_prefix(name, prefix) && strcmp(name + strlen(prefix), class->name) == 0)
            return class;
        if (class->extended_resource == name &&
            (!best || class->created_us > best->created_us ||
             (class->created_us == best->created_us && strcmp(class->name, best->name) < 0)))
            best = class;
    }
    return best;
}
