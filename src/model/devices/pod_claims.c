/* Reads a pod's resource claims, and checks that podsim can simulate them. */
#include "model/devices/pod_claims.h"

#include "model/devices/allocator.h"
#include "model/objects.h"

#define DUMP_HINT \
    "add the output of 'kubectl get deviceclasses,resourceslices,resourceclaims,resourceclaimtemplates -A -o json' " \
    "with --cluster; or --skip-unknown places the pods without their devices"

/* Before 1.31, the two names were under `source`. */
static struct pod_claim read_entry(struct read_context *in, const struct doc *item)
{
    const struct doc *names = doc_get(item, "source") ? doc_get(item, "source") : item,
                     *template = doc_get(names, "resourceClaimTemplateName");
    refuse_misspelt_keys(names, NAMES("resourceClaimName", "resourceClaimTemplateName"), NAMES("name"), in->err);
    return (struct pod_claim){read_symbol(in, doc_get(item, "name")),
                              read_symbol(in, template ? template : doc_get(names, "resourceClaimName")), template,
                              .where = item->where};
}

struct pod_claims pod_claims_read(struct read_context *in, const struct doc *pod)
{
    struct pod_claims claims = {.is_dumped = doc_get(pod, "admitted")};
    READ_LIST(in, struct pod_claim, claims.entries, item, doc_at(pod, "spec.resourceClaims"), read_entry(in, item));
    return claims;
}

/* Returns the kind of object that the input should have listed for this claim, or NULL. If it lists others of a kind,
 * a missing one does not exist, and the pod waits as it would in a cluster. */
static const char *missing_kind(const struct device_objects *objects, const struct pod_claim *claim, bool is_dumped)
{
    bool lists_kind = false, has_allocations = false;
    for (size_t i = 0; i < objects->claims.count && (!claim->found || !objects->slices.count); i++) {
        lists_kind |= objects->claims.items[i]->is_template == claim->is_template;
        has_allocations |= objects->claims.items[i]->status.is_allocated;
    }
    if (!objects->slices.count && (!objects->classes.count || has_allocations))
        return "ResourceSlices";
    if (!objects->classes.count && is_dumped)
        return "DeviceClasses";
    if (!claim->found && !lists_kind && is_dumped)
        return claim->is_template ? "ResourceClaimTemplates" : "ResourceClaims";
    return NULL;
}

/* Returns whether the claim is to be simulated. */
static bool check_listed(struct read_context *in, const struct objects *objects, const struct pod_claim *claim,
                         bool is_dumped)
{
    const char *kind = missing_kind(&objects->devices, claim, is_dumped);
    if (!kind && *claim->source)
        return true;
    const char *fault = kind ? FORMAT("a pod has a resource claim, but the input has no %s", kind)
                             : "a pod's resource claim names neither a ResourceClaim nor a template";
    if (objects->admission.skips_unknown)
        warnings_add_once(in->warnings, "resource claims", "%s: %s, so it is placed without its devices",
                          PLACE(claim->where), fault);
    else
        error_at(in->err, claim->where,
                 kind ? DUMP_HINT
                      : "give resourceClaimName or resourceClaimTemplateName; or --skip-unknown ignores the claim",
                 "%s", fault);
    return false;
}

static void refuse(struct read_context *in, const struct objects *objects, struct unsimulated unsimulated)
{
    if (!unsimulated.what)
        return;
    if (objects->admission.skips_unknown)
        warnings_add_once(in->warnings, unsimulated.what, "%s: %s; it is ignored", PLACE(unsimulated.where),
                          unsimulated.what);
    else
        error_at(in->err, unsimulated.where, "a pod's claim depends on it; remove it, or --skip-unknown ignores it",
                 "%s", unsimulated.what);
}

/* Checks the devices that the demand selects, and returns the least that it takes of these in GPUs. That is INT64_MAX
 * if it selects none. */
static int64_t survey_devices(struct read_context *in, const struct objects *objects,
                              const struct device_demand *demand, const struct device_class *class, device_list devices)
{
    int64_t smallest = INT64_MAX, sum = 0;
    FOR_EACH (device, devices) {
        if (device_demand_test(demand, class, device) != SELECTION_YES)
            continue;
        refuse(in, objects, device->unsimulated);
        smallest = MIN(smallest, device->gpu_milli);
        sum += device->gpu_milli;
    }
    return smallest == INT64_MAX ? smallest : demand->count ? demand->count * smallest : sum;
}

/* The same for all the cluster's devices. */
static int64_t survey_demand(struct read_context *in, const struct objects *objects, const struct resource_claim *claim,
                             const struct device_demand *demand)
{
    const struct device_inventory *inventory = objects->devices.inventory;
    const struct device_class *class = inventory_class(inventory, demand->device_class);
    if (!class)
        return INT64_MAX;
    FOR_EACH (selector, class->selectors)
        refuse(in, objects, (*selector)->unsimulated);
    FOR_EACH (selector, demand->selectors)
        refuse(in, objects, (*selector)->unsimulated);
    FOR_EACH (quota, objects->devices.quotas)
        if (claim->is_template && quota->namespace == claim->namespace &&
            (!quota->device_class || quota->device_class == class->name))
            refuse(in, objects, quota->unsimulated);
    int64_t least = survey_devices(in, objects, demand, class, inventory->network_devices);
    FOR_EACH (node, inventory->nodes) {
        int64_t gpu_milli = survey_devices(in, objects, demand, class, node->devices);
        least = MIN(least, gpu_milli);
    }
    return demand->has_admin_access ? 0 : least;
}

/* Checks the claim, and returns the fewest GPUs that can meet it. */
static int64_t survey_claim(struct read_context *in, const struct objects *objects, const struct resource_claim *claim)
{
    refuse(in, objects, claim->unsimulated);
    int64_t total = 0;
    FOR_EACH (request, claim->requests) {
        int64_t least = INT64_MAX;
        FOR_EACH (demand, request->demands) {
            int64_t gpu_milli = survey_demand(in, objects, claim, demand);
            least = MIN(least, gpu_milli);
        }
        total += least == INT64_MAX ? 0 : least;
    }
    return total;
}

/* A class that serves an extended resource is checked as if the pod had claimed one of its devices. */
static void survey_extended(struct read_context *in, const struct objects *objects, const struct pod_spec *spec,
                            int resource)
{
    const struct device_class *class = inventory_class_serving(objects->devices.inventory, resource);
    if (class)
        survey_demand(in, objects, &(struct resource_claim){spec->namespace, .is_template = true},
                      &(struct device_demand){.device_class = class->name, .count = 1});
}

void pod_claims_link(struct read_context *in, const struct objects *objects, struct pod_spec *spec)
{
    const struct device_inventory *inventory = spec->claims.inventory = objects->devices.inventory;
    VEC(struct pod_claim) kept = {0};
    spec->requests.claimed_gpu_milli = 0;
    FOR_EACH (entry, spec->claims.entries) {
        struct pod_claim claim = *entry;
        const struct listed_claim *listed =
            inventory_claim(inventory, claim_key_by_name(spec->namespace, claim.source, claim.is_template));
        claim.found = listed ? listed->claim : NULL;
        if (!check_listed(in, objects, &claim, spec->claims.is_dumped))
            continue;
        vec_push(&kept, claim);
        int64_t gpu_milli = claim.found ? survey_claim(in, objects, claim.found) : 0;
        /* A claim that pods may share belongs to none of them. Only its status can tell that one pod has it. */
        if (claim.found && (claim.is_template || (!spec->workload && claim.found->status.pods.count == 1)))
            spec->requests.claimed_gpu_milli += gpu_milli;
    }
    arena_keep(&in->catalog->arena, &spec->claims.entries, &kept);
    if (inventory && spec->requests.gpu_milli)
        survey_extended(in, objects, spec, RESOURCE_GPU);
    for (size_t i = 0; inventory && i < spec->other_requests.count; i++)
        survey_extended(in, objects, spec, spec->other_requests.items[i].resource);
}

const struct resource_claim *pod_claim_find(const struct pod_spec *spec, const struct pod_claim *entry,
                                            const struct device_inventory *inventory)
{
    if (entry->is_from_pod_file || inventory == spec->claims.inventory)
        return entry->found;
    const struct listed_claim *listed =
        inventory_claim(inventory, claim_key_by_name(spec->namespace, entry->source, entry->is_template));
    return listed ? listed->claim : NULL;
}

void pod_claims_check(struct read_context *in, const struct objects *objects, const struct pod_spec *spec)
{
    FOR_EACH (entry, spec->claims.entries) {
        const struct resource_claim *claim = pod_claim_find(spec, entry, objects->devices.inventory);
        if (claim)
            survey_claim(in, objects, claim);
    }
}

/* Returns false if the claim or one of its classes does not exist. */
static bool is_complete(const struct device_inventory *inventory, const struct resource_claim *claim)
{
    for (size_t i = 0; claim && i < claim->requests.count; i++)
        FOR_EACH (demand, claim->requests.items[i].demands)
            if (!inventory_class(inventory, demand->device_class))
                return false;
    return claim;
}

bool pod_claims_could_fit(const struct pod_spec *spec, const struct node_spec *node)
{
    if (!spec->claims.entries.count)
        return true;
    /* Applied objects give the nodes a newer inventory than the specs have. */
    const struct device_inventory *inventory = node->devices ? node->devices->inventory : spec->claims.inventory;
    FOR_EACH (entry, spec->claims.entries)
        if (!is_complete(inventory, pod_claim_find(spec, entry, inventory)))
            return false;
    VEC(const struct resource_claim *) claims = {0};
    FOR_EACH (entry, spec->claims.entries)
        vec_push(&claims, pod_claim_find(spec, entry, inventory));
    VEC(struct offer) offers = {0};
    for (size_t i = 0; node->devices && i < node->devices->devices.count; i++)
        vec_push(&offers, (struct offer){&node->devices->devices.items[i]});
    FOR_EACH (device, inventory->network_devices)
        if (device_is_reachable(device, node))
            vec_push(&offers, (struct offer){device});
    struct allocator allocator = {0};
    bool fits = allocator_search(&allocator, inventory, (struct allocator_rules){.mends_all = true},
                                 (offer_list){offers.items, offers.count},
                                 (resource_claim_list){claims.items, claims.count}) == SEARCH_FOUND;
    allocator_free(&allocator);
    vec_free(&offers);
    vec_free(&claims);
    return fits;
}

int64_t node_devices_serving(const struct node_spec *node, int resource)
{
    const struct device_class *class =
        node->devices ? inventory_class_serving(node->devices->inventory, resource) : NULL;
    int64_t count = 0;
    for (size_t i = 0; class && i < node->devices->devices.count; i++)
        count += device_selectors_test(class->selectors, node->devices->devices.items[i].traits) == SELECTION_YES;
    return count;
}
