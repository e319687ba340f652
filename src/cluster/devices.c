/* Keeps the accounts of who holds each device, and of how much is taken of each counter. */
#include "cluster/devices.h"

#include "cluster/claim_plan.h"
#include "model/features.h"
#include "model/objects.h"

/* `id` is that of a device or of one of its counters. Copies of a node list the same local devices, so those are
 * counted by the node's name. */
static int64_t *account_of(struct devices *devices, symbol node, const struct device *device, uint64_t id)
{
    uint64_t key = device->is_local ? hash_text(id, node) : id;
    int64_t *account = map_get(&devices->accounts, key);
    if (!account)
        map_put(&devices->accounts, key, account = arena_new(&devices->arena, int64_t, 1));
    return account;
}

/* Returns whether a device went from free to taken, or back. */
static bool count_holder(struct devices *devices, const struct allocation *allocation, int sign)
{
    bool has_changed = false;
    for (size_t i = 0; i < allocation->devices.count; i++) {
        if (allocation->admin_access & bit(i))
            continue;
        const struct device *device = allocation->devices.items[i];
        int64_t *holders = account_of(devices, allocation->node, device, device->id);
        *holders += sign;
        if (*holders != (sign > 0))
            continue;
        has_changed = true;
        FOR_EACH (counter, device->counters)
            *account_of(devices, allocation->node, device, counter->id) += sign * counter->amount;
    }
    return has_changed;
}

struct shared_claim *devices_shared_claim(const struct devices *devices, uint64_t key)
{
    return map_get(&devices->shared_claims, key);
}

static struct shared_claim *ensure_shared_claim(struct devices *devices, uint64_t key)
{
    struct shared_claim *claim = devices_shared_claim(devices, key);
    if (!claim)
        map_put(&devices->shared_claims, key, claim = arena_new(&devices->arena, struct shared_claim, 1));
    return claim;
}

/* `pods` has the identities of the input's pods. */
static void add_found_claim(struct devices *devices, const struct listed_claim *listed, const struct map *pods)
{
    const struct resource_claim *spec = listed->claim;
    struct shared_claim *claim = ensure_shared_claim(devices, listed->key);
    *claim = (struct shared_claim){listed->allocation, .other_consumers = spec->status.other_consumers,
                                   .found = listed->allocation};
    FOR_EACH (name, spec->status.pods) {
        bool is_listed = map_get(pods, pod_identity(&(struct pod_spec){.namespace = spec->namespace}, *name));
        claim->awaits_pods |= is_listed;
        claim->other_consumers += !is_listed;
    }
    devices->has_idle_claims |= !claim->awaits_pods && !claim->other_consumers;
    count_holder(devices, claim->found, 1);
    vec_push(&devices->found_keys, listed->key);
}

void devices_init(struct devices *devices, const struct objects *objects)
{
    devices_set_inventory(devices, objects->devices.inventory);
    if (!devices->inventory)
        return;
    struct map pods = {0};
    FOR_EACH (pod, objects->pods)
        map_put(&pods, pod_identity(pod->spec, pod->name), pod);
    FOR_EACH (listed, devices->inventory->claims)
        if (listed->allocation &&
            listed->key == claim_key_by_name(listed->claim->namespace, listed->claim->name, false))
            add_found_claim(devices, listed, &pods);
    map_free(&pods);
}

void devices_set_version(struct devices *devices, const struct kubernetes *kubernetes)
{
    devices->rules = (struct allocator_rules){has_feature(kubernetes, FEATURE_DRA_ALL_IN_FIRST_AVAILABLE),
                                              has_feature(kubernetes, FEATURE_DRA_SKIPS_UNFIT_POOLS)};
    devices->serves_extended_resources = has_feature(kubernetes, FEATURE_DRA_EXTENDED_RESOURCE);
    devices_set_inventory(devices, devices->inventory);
}

void devices_set_inventory(struct devices *devices, const struct device_inventory *inventory)
{
    devices->inventory = inventory;
    devices->served = 0;
    if (!inventory || !devices->serves_extended_resources)
        return;
    for (int resource = RESOURCE_GPU; resource < inventory->catalog->resource_count; resource++)
        devices->served |= inventory_class_serving(inventory, resource) ? bit((size_t)resource) : 0;
}

void devices_free(struct devices *devices)
{
    map_free(&devices->accounts);
    map_free(&devices->shared_claims);
    map_free(&devices->holdings);
    map_free(&devices->interned);
    vec_free(&devices->found_keys);
    vec_free(&devices->by_node);
    allocator_free(&devices->allocator);
    if (devices->plan)
        claim_plan_free(devices->plan);
    arena_free(&devices->arena);
}

static struct offer make_offer(struct devices *devices, const struct node *node, const struct device *device)
{
    struct offer offer = {device, account_of(devices, node->name, device, device->id)};
    if (device->counters.count)
        offer.consumed = arena_new(&devices->arena, int64_t *, device->counters.count);
    for (size_t i = 0; i < device->counters.count; i++)
        offer.consumed[i] = account_of(devices, node->name, device, device->counters.items[i].id);
    return offer;
}

offer_list devices_offers(struct devices *devices, const struct node *node)
{
    vec_cover(&devices->by_node, node->id);
    struct node_offers *known = &devices->by_node.items[node->id];
    if (known->spec == node->spec && known->inventory == devices->inventory)
        return known->offers;
    /* A snapshot gives one id to the new nodes of many pools in turn, so each list is kept. */
    uint64_t key = hash_address(hash_address(node->id, node->spec), devices->inventory);
    offer_list *list = map_get(&devices->interned, key);
    if (!list) {
        VEC(struct offer) offers = {0};
        for (size_t i = 0; node->spec->devices && i < node->spec->devices->devices.count; i++)
            vec_push(&offers, make_offer(devices, node, &node->spec->devices->devices.items[i]));
        FOR_EACH (device, devices->inventory->network_devices)
            if (device_is_reachable(device, node->spec))
                vec_push(&offers, make_offer(devices, node, device));
        map_put(&devices->interned, key, list = arena_new(&devices->arena, offer_list, 1));
        arena_keep(&devices->arena, list, &offers);
    }
    *known = (struct node_offers){node->spec, devices->inventory, *list};
    return *list;
}

void devices_release_found(struct devices *devices, struct shared_claim *claim)
{
    count_holder(devices, g_steal_pointer(&claim->found), -1);
    claim->allocation = claim->pods ? claim->allocation : NULL;
    devices->found_version++;
}

void devices_settle(struct devices *devices)
{
    FOR_EACH (key, devices->found_keys) {
        struct shared_claim *claim = devices_shared_claim(devices, *key);
        if (claim->found && claim->awaits_pods && !claim->other_consumers)
            devices_release_found(devices, claim);
    }
}

void devices_follow(struct devices *devices, const struct devices *original)
{
    if (devices->inventory != original->inventory)
        devices_set_inventory(devices, original->inventory);
    for (size_t i = 0; devices->found_version != original->found_version && i < devices->found_keys.count; i++) {
        struct shared_claim *claim = devices_shared_claim(devices, devices->found_keys.items[i]);
        if (claim->found && !devices_shared_claim(original, devices->found_keys.items[i])->found)
            devices_release_found(devices, claim);
    }
}

void devices_hold(struct devices *devices, const struct pod *pod, const struct holding *holding)
{
    map_put(&devices->holdings, (uintptr_t)pod, holding);
    FOR_EACH (held, holding->claims) {
        count_holder(devices, held->allocation, 1);
        if (!held->key)
            continue;
        struct shared_claim *claim = ensure_shared_claim(devices, held->key);
        claim->allocation = held->allocation;
        claim->pods++;
    }
}

void devices_release(struct devices *devices, const struct pod *pod)
{
    const struct holding *holding = devices_holding_of(devices, pod);
    if (!holding)
        return;
    map_remove(&devices->holdings, (uintptr_t)pod);
    FOR_EACH (held, holding->claims) {
        bool frees = count_holder(devices, held->allocation, -1);
        struct shared_claim *claim = held->key ? devices_shared_claim(devices, held->key) : NULL;
        if (claim) {
            frees |= claim->pods == 1 || claim->pods + claim->other_consumers >= PODS_PER_CLAIM;
            claim->allocation = --claim->pods ? claim->allocation : claim->found;
        }
        devices->last_release = frees ? pod->submission + 1 : devices->last_release;
    }
}

const void *devices_intern(struct devices *devices, const void *bytes, size_t size)
{
    if (!size)
        return NULL;
    uint64_t key = XXH3_64bits(bytes, size);
    const void *kept = map_get(&devices->interned, key);
    if (!kept)
        map_put(&devices->interned, key, kept = arena_copy(&devices->arena, bytes, size));
    return kept;
}

int64_t devices_gpu_milli(const struct devices *devices, const struct node *node,
                          bool (*counts)(const struct pod *pod, const void *context), const void *context)
{
    int64_t total = 0;
    struct map counted = {0};
    FOR_EACH (placed, node->pods) {
        const struct holding *holding = placed->spec->claims.entries.count && (!counts || counts(placed->pod, context))
                                            ? devices_holding_of(devices, placed->pod)
                                            : NULL;
        for (size_t i = 0; holding && i < holding->claims.count; i++) {
            const struct held_claim *held = &holding->claims.items[i];
            size_t known = map_count(&counted);
            if (held->is_extended || (held->key && map_number(&counted, held->key) < known))
                continue;
            for (size_t j = 0; j < held->allocation->devices.count; j++)
                total += held->allocation->admin_access & bit(j) ? 0 : held->allocation->devices.items[j]->gpu_milli;
        }
    }
    map_free(&counted);
    return total;
}

/* Mirrors calculateDRAResourceTotals in pkg/scheduler/framework/plugins/noderesources/resource_allocation.go. */
const struct node *devices_count_as_resources(struct devices *devices, const struct node *node,
                                              struct node_with_devices *copy)
{
    size_t bytes = (size_t)devices->inventory->catalog->resource_count * sizeof(int64_t);
    copy->node = *node;
    copy->node.allocatable = memcpy(copy->allocatable, node->allocatable, bytes);
    copy->node.requested.amounts = memcpy(copy->requested, node->requested.amounts, bytes);
    offer_list offers = devices_offers(devices, node);
    FOR_EACH_BIT (resource, node_delegated_resources(node, devices->served)) {
        const struct device_class *class = inventory_class_serving(devices->inventory, (int)resource);
        copy->requested[resource] = 0;
        FOR_EACH (offer, offers) {
            int64_t unit = resource == RESOURCE_GPU ? MILLI : 1;
            if (device_selectors_test(class->selectors, offer->device->traits) != SELECTION_YES)
                continue;
            copy->allocatable[resource] += unit;
            copy->requested[resource] += *offer->holders ? unit : 0;
        }
    }
    return &copy->node;
}
