/* Ties slices to nodes, and claims to pods. */
#include "readers/dumps/device_links.h"

#include "model/devices/inventory.h"

/* If the input lists no templates, the claims that were made from them show what they are. */
static void infer_templates(struct catalog *catalog, struct objects *objects)
{
    struct map made = {0}, inferred = {0};
    bool lists_templates = false;
    FOR_EACH (claim, objects->devices.claims) {
        lists_templates |= (*claim)->is_template;
        if ((*claim)->pod)
            map_put(&made, claim_key_by_pod((*claim)->namespace, (*claim)->pod, (*claim)->entry), *claim);
    }
    FOR_EACH (pod, objects->pods) {
        for (size_t i = 0; !lists_templates && pod->spec && i < pod->spec->claims.entries.count; i++) {
            const struct pod_claim *entry = &pod->spec->claims.entries.items[i];
            const struct resource_claim *claim =
                map_get(&made, claim_key_by_pod(pod->spec->namespace, pod->name, entry->entry));
            uint64_t key = claim_key_by_name(pod->spec->namespace, entry->source, true);
            if (!claim || !entry->is_template || map_get(&inferred, key))
                continue;
            struct resource_claim template = {claim->namespace,
                                              entry->source,
                                              true,
                                              .requests = claim->requests,
                                              .constraints = claim->constraints,
                                              .unsimulated = claim->unsimulated};
            vec_push(&objects->devices.claims, arena_copy(&catalog->arena, &template, sizeof template));
            map_put(&inferred, key, claim);
        }
    }
    map_free(&made);
    map_free(&inferred);
}

static symbol type_of(const struct catalog *catalog, const struct node_spec *node)
{
    return labels_get(node->labels, catalog_find(catalog, "node.kubernetes.io/instance-type"));
}

/* Other clusters may share a node's spec, so this returns a copy if the devices change. */
static const struct node_spec *with_devices(struct catalog *catalog, const struct node_spec *node,
                                            const struct local_devices *local)
{
    if (local == node->devices)
        return node;
    struct node_spec *copy = arena_copy(&catalog->arena, node, sizeof *copy);
    copy->devices = local;
    copy->device_gpu_milli = local ? local->gpu_milli : 0;
    return copy;
}

static struct map devices_by_node(const struct device_inventory *inventory)
{
    struct map devices = {0};
    FOR_EACH (local, inventory->nodes)
        map_put(&devices, (uintptr_t)local->node, local);
    return devices;
}

/* A node that `podsim convert` wrote as a copy has the devices of its original, unless it is of another type. */
static void equip_nodes(struct catalog *catalog, struct objects *objects)
{
    struct map devices = devices_by_node(objects->devices.inventory), nodes = {0};
    FOR_EACH (node, objects->nodes)
        map_put(&nodes, (uintptr_t)(*node)->name, *node);
    FOR_EACH (node, objects->nodes) {
        const struct local_devices *local = map_get(&devices, (uintptr_t)(*node)->name);
        const struct node_spec *original = map_get(&nodes, (uintptr_t)(*node)->original);
        if (!local && (!original || type_of(catalog, original) == type_of(catalog, *node)))
            local = map_get(&devices, (uintptr_t)(*node)->original);
        *node = with_devices(catalog, *node, local);
    }
    map_free(&devices);
    map_free(&nodes);
}

void device_links_make(struct read_context *in, struct objects *objects, size_t first_spec)
{
    struct device_objects *devices = &objects->devices;
    if (failed(in->err))
        return;
    if (devices->has_changed) {
        const struct device_inventory *earlier = devices->inventory;
        infer_templates(in->catalog, objects);
        devices->inventory = device_inventory_create(in->catalog, devices);
        for (size_t i = 0; earlier && i < first_spec; i++)
            if (in->catalog->specs.items[i]->claims.inventory == earlier)
                pod_claims_check(in, objects, in->catalog->specs.items[i]);
    }
    devices->has_changed = devices->is_being_read = false;
    if (devices->inventory)
        equip_nodes(in->catalog, objects);
    for (size_t i = first_spec; i < in->catalog->specs.count; i++)
        pod_claims_link(in, objects, (struct pod_spec *)in->catalog->specs.items[i]);
}

void device_links_equip_recording(struct catalog *catalog, const struct objects *objects, struct recording *recording)
{
    if (!objects->devices.inventory)
        return;
    struct map devices = devices_by_node(objects->devices.inventory);
    FOR_EACH (node, recording->nodes)
        FOR_EACH (state, node->states)
            if (state->spec)
                state->spec = with_devices(catalog, state->spec, map_get(&devices, (uintptr_t)node->name));
    map_free(&devices);
}

static bool is_in_file(const struct objects *file, const struct resource_claim *claim)
{
    FOR_EACH (own, file->devices.claims)
        if ((*own)->name == claim->name && (*own)->namespace == claim->namespace &&
            (*own)->is_template == claim->is_template)
            return true;
    return false;
}

const struct objects *device_links_with_pod_file(struct read_context *in, const struct objects *cluster,
                                                 const struct objects *file)
{
    if (!file->devices.claims.count || failed(in->err))
        return cluster;
    struct arena *arena = &in->catalog->arena;
    struct objects *merged = arena_copy(arena, cluster, sizeof *cluster);
    VEC(const struct resource_claim *) claims = {0};
    vec_append(&claims, file->devices.claims);
    FOR_EACH (claim, cluster->devices.claims)
        if (!is_in_file(file, *claim))
            vec_push(&claims, *claim);
    LIST(const struct resource_claim *) kept;
    arena_keep(arena, &kept, &claims);
    merged->devices.claims.items = (const struct resource_claim **)kept.items;
    merged->devices.claims.count = kept.count;
    merged->devices.inventory = device_inventory_create(in->catalog, &merged->devices);
    return merged;
}

void device_links_mark_pod_file(const struct pod_spec *spec, const struct objects *file)
{
    FOR_EACH (entry, spec->claims.entries)
        if (entry->found && is_in_file(file, entry->found))
            ((struct pod_claim *)entry)->is_from_pod_file = true;
}
