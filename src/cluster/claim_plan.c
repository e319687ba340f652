/* Mirrors the parts of pkg/scheduler/framework/plugins/dynamicresources that gather a pod's claims, make the claim for
 * its extended resources, and write the allocations. */
#include "cluster/claim_plan.h"

static struct claim_fault check_classes(const struct devices *devices, const struct pod_claim *entry,
                                        const struct resource_claim *claim)
{
    FOR_EACH (request, claim->requests)
        FOR_EACH (demand, request->demands)
            if (!devices->inventory || !inventory_class(devices->inventory, demand->device_class))
                return (struct claim_fault){CLASS_IS_MISSING, entry, demand};
    return (struct claim_fault){0};
}

static bool is_planned(const struct claim_plan *plan, uint64_t key)
{
    FOR_EACH (wanted, plan->wanted)
        if (wanted->key == key)
            return true;
    FOR_EACH (held, plan->allocated)
        if (held->key == key)
            return true;
    return false;
}

static struct claim_fault add_entry(struct claim_plan *plan, const struct devices *devices, const struct pod_spec *spec,
                                    const struct pod_claim *entry)
{
    uint64_t key = claim_key_by_name(spec->namespace, entry->source, entry->is_template);
    const struct resource_claim *claim = pod_claim_find(spec, entry, devices->inventory);
    if (!claim || claim->is_deleting)
        return (struct claim_fault){claim ? CLAIM_IS_DELETED : CLAIM_IS_MISSING, entry};
    if (!entry->is_template && is_planned(plan, key))
        return (struct claim_fault){0};
    const struct shared_claim *shared = entry->is_template ? NULL : devices_shared_claim(devices, key);
    if (shared && shared->allocation) {
        vec_push(&plan->allocated, (struct held_claim){key, shared->allocation});
        return (struct claim_fault){
            shared->pods + shared->other_consumers < PODS_PER_CLAIM ? CLAIMS_ARE_SOUND : CLAIM_IS_FULL, entry};
    }
    struct claim_fault fault = check_classes(devices, entry, claim);
    if (!fault.kind)
        vec_push(&plan->wanted, (struct wanted_claim){entry->entry, entry->is_template ? 0 : key, claim});
    return fault;
}

struct claim_fault claim_plan_make(struct claim_plan *plan, const struct devices *devices, const struct pod *pod)
{
    struct claim_fault first = {0};
    plan->wanted.count = plan->allocated.count = 0;
    plan->served = devices_served_for(devices, pod);
    FOR_EACH (entry, pod->spec->claims.entries) {
        struct claim_fault fault = add_entry(plan, devices, pod->spec, entry);
        /* All the claims are looked up before any is examined. */
        if (!first.kind || (first.kind > CLAIM_IS_DELETED && fault.kind && fault.kind <= CLAIM_IS_DELETED))
            first = fault;
    }
    return first;
}

void claim_plan_free(struct claim_plan *plan)
{
    vec_free(&plan->wanted);
    vec_free(&plan->allocated);
    vec_free(&plan->searched);
}

static void add_extended_claim(struct claim_plan *plan, const struct devices *devices, const struct pod *pod,
                               uint64_t resources)
{
    size_t count = 0;
    FOR_EACH_BIT (resource, resources) {
        int64_t amount = pod_request(pod, (int)resource).amount;
        plan->extended_demands[count] =
            (struct device_demand){devices->inventory->catalog->resources[resource].name,
                                   inventory_class_serving(devices->inventory, (int)resource)->name,
                                   .count = resource == RESOURCE_GPU ? cards_of(amount) : amount};
        plan->extended_requests[count] = (struct device_request){false, {&plan->extended_demands[count], 1}};
        count++;
    }
    plan->extended =
        (struct resource_claim){pod->spec->namespace, EXTENDED_CLAIM, .requests = {plan->extended_requests, count}};
    vec_push(&plan->searched, &plan->extended);
}

enum search_result claim_plan_search(struct claim_plan *plan, struct devices *devices, const struct pod *pod,
                                     const struct node *node)
{
    plan->searched.count = devices->allocator.picks.count = 0;
    FOR_EACH (wanted, plan->wanted)
        vec_push(&plan->searched, wanted->claim);
    if (node_delegated_resources(node, plan->served))
        add_extended_claim(plan, devices, pod, node_delegated_resources(node, plan->served));
    if (!plan->searched.count || !devices->inventory)
        return SEARCH_FOUND;
    return allocator_search(&devices->allocator, devices->inventory, devices->rules, devices_offers(devices, node),
                            (resource_claim_list){plan->searched.items, plan->searched.count});
}

/* What the pick adds to the preference. Each demand counts once. */
static int64_t preference_of(const struct allocator *allocator, const struct device_pick *pick)
{
    bool is_first = pick == allocator->picks.items || pick[-1].demand != pick->demand || pick[-1].claim != pick->claim;
    return is_first ? alternative_preference(pick->request, pick->demand) : 0;
}

int64_t claim_plan_preference(const struct claim_plan *plan, const struct devices *devices)
{
    int64_t preference = 0;
    FOR_EACH (held, plan->allocated)
        preference += held->allocation->preference;
    FOR_EACH (pick, devices->allocator.picks)
        preference += preference_of(&devices->allocator, pick);
    return preference;
}

bool allocation_is_available(const struct allocation *allocation, const struct node *node)
{
    FOR_EACH (device, allocation->devices)
        if ((*device)->is_local ? allocation->node != node->name : !device_is_reachable(*device, node->spec))
            return false;
    return !allocation->nodes || node_terms_match(allocation->nodes, node->spec->labels, node->name);
}

static struct claim_plan *own_plan(struct devices *devices)
{
    return devices->plan = devices->plan ? devices->plan : arena_new(&devices->arena, struct claim_plan, 1);
}

bool devices_suffice(struct devices *devices, const struct pod *pod, const struct node *node)
{
    if (!devices->inventory)
        return true;
    struct claim_plan *plan = own_plan(devices);
    if (claim_plan_make(plan, devices, pod).kind)
        return false;
    FOR_EACH (held, plan->allocated)
        if (!allocation_is_available(held->allocation, node))
            return false;
    return claim_plan_search(plan, devices, pod, node) == SEARCH_FOUND;
}

/* A pod of the input takes over the claim that was made for it, if it starts where that claim's devices are. Returns
 * whether it does. */
static bool adopt_own_claim(struct devices *devices, const struct pod *pod, const struct node *node, const char *entry)
{
    const struct listed_claim *listed =
        inventory_claim(devices->inventory, claim_key_by_pod(pod->spec->namespace, pod->name, entry));
    uint64_t key = listed ? claim_key_by_name(listed->claim->namespace, listed->claim->name, false) : 0;
    const struct shared_claim *claim = listed ? devices_shared_claim(devices, key) : NULL;
    if (!claim || !claim->found || !allocation_is_available(claim->found, node))
        return false;
    vec_push(&devices->plan->allocated, (struct held_claim){key, claim->found, strcmp(entry, EXTENDED_CLAIM) == 0});
    return true;
}

static void adopt_own_claims(struct devices *devices, const struct pod *pod, const struct node *node)
{
    struct claim_plan *plan = devices->plan;
    FOR_EACH (entry, pod->spec->claims.entries) {
        if (!entry->is_template || !adopt_own_claim(devices, pod, node, entry->entry))
            continue;
        for (size_t i = plan->wanted.count; i--;)
            if (plan->wanted.items[i].entry == entry->entry)
                vec_erase(&plan->wanted, i);
    }
    if (plan->served && adopt_own_claim(devices, pod, node, EXTENDED_CLAIM))
        plan->served = 0;
}

/* The allocation that the last search found for one of its claims. */
static const struct allocation *allocation_of(struct devices *devices, const struct node *node, size_t claim)
{
    const struct device *picked[DEVICES_PER_CLAIM];
    struct allocation allocation;
    memset(&allocation, 0, sizeof allocation);
    FOR_EACH (pick, devices->allocator.picks) {
        if (pick->claim != claim)
            continue;
        allocation.node = pick->offer->device->is_local ? node->name : allocation.node;
        allocation.admin_access |= (uint32_t)pick->demand->has_admin_access << allocation.devices.count;
        allocation.preference += preference_of(&devices->allocator, pick);
        picked[allocation.devices.count++] = pick->offer->device;
    }
    allocation.devices.items = devices_intern(devices, picked, allocation.devices.count * sizeof(struct device *));
    return devices_intern(devices, &allocation, sizeof allocation);
}

static const struct holding *holding_of_plan(struct devices *devices)
{
    const struct claim_plan *plan = devices->plan;
    size_t count = plan->allocated.count;
    struct held_claim *claims = g_new0(struct held_claim, count);
    for (size_t i = 0; i < count; i++) {
        /* Field by field, so that the padding stays zero. */
        claims[i].key = plan->allocated.items[i].key;
        claims[i].allocation = plan->allocated.items[i].allocation;
        claims[i].is_extended = plan->allocated.items[i].is_extended;
    }
    struct holding holding = {{devices_intern(devices, claims, count * sizeof *claims), count}};
    g_free(claims);
    return devices_intern(devices, &holding, sizeof holding);
}

bool devices_allocate(struct devices *devices, const struct pod *pod, const struct node *node)
{
    if (devices->next_holding) {
        devices_hold(devices, pod, g_steal_pointer(&devices->next_holding));
        return true;
    }
    if (!pod->spec->claims.entries.count && !devices_served_for(devices, pod))
        return true;
    struct claim_plan *plan = own_plan(devices);
    claim_plan_make(plan, devices, pod);
    if (devices->found_version < devices->found_keys.count)
        adopt_own_claims(devices, pod, node);
    bool is_met = claim_plan_search(plan, devices, pod, node) == SEARCH_FOUND;
    for (size_t i = 0; is_met && i < plan->searched.count; i++)
        vec_push(&plan->allocated, (struct held_claim){i < plan->wanted.count ? plan->wanted.items[i].key : 0,
                                                       allocation_of(devices, node, i), i == plan->wanted.count});
    devices_hold(devices, pod, holding_of_plan(devices));
    /* From now on the pods hold the devices of a claim in the input. A copy of a view leaves that to devices_follow. */
    FOR_EACH (held, plan->allocated) {
        struct shared_claim *claim = held->key ? devices_shared_claim(devices, held->key) : NULL;
        if (claim && claim->found && !claim->other_consumers && !devices->is_copy)
            devices_release_found(devices, claim);
    }
    return is_met;
}
