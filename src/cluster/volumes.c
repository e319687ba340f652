/* Creates, binds and provisions claims and volumes. It stands in for the PersistentVolume controller and the
 * provisioners, and takes no simulated time. */
#include "cluster/volumes.h"

static uint64_t claim_key(symbol namespace, const char *name)
{
    return hash_text(hash_text(0, namespace), name);
}

static uint64_t disk_of(const struct csi_volume *csi)
{
    return hash_address(hash_address(0, csi->driver), csi->handle);
}

static struct live_claim *add_claim(struct volumes *volumes, const struct claim *claim, uint64_t key)
{
    struct live_claim *live = arena_new(&volumes->arena, struct live_claim, 1);
    *live = (struct live_claim){.claim = *claim, .key = key, .class = storage_class_of(volumes->storage, claim)};
    if (!claim->terms.storage_class)
        live->claim.terms.storage_class = live->class ? live->class->name : volumes->catalog->known.empty;
    map_put(&volumes->claims, key, live);
    return live;
}

static struct node_volumes *node_entry(struct volumes *volumes, symbol name)
{
    struct node_volumes *entry = map_get(&volumes->by_node_name, (uintptr_t)name);
    if (!entry) {
        entry = arena_new(&volumes->arena, struct node_volumes, 1);
        map_put(&volumes->by_node_name, (uintptr_t)name, entry);
        vec_push(&volumes->nodes, entry);
    }
    return entry;
}

/* Prepares the entries of nodes that the input does not have. They have limits, but no attachments. */
static void add_limits_for_new_nodes(struct volumes *volumes)
{
    struct map counts = {0};
    size_t most = 0;
    FOR_EACH (limits, volumes->storage->csi_nodes) {
        struct node_volumes *entry = arena_new(&volumes->arena, struct node_volumes, 1);
        entry->limits = limits;
        map_put(&volumes->for_copies, (uintptr_t)limits->name, entry);
        uint64_t kind = 1;
        FOR_EACH (limit, limits->limits)
            kind += hash_address((uint64_t)limit->count, limit->driver);
        size_t count = GPOINTER_TO_SIZE(map_get(&counts, kind)) + 1;
        map_put(&counts, kind, GSIZE_TO_POINTER(count));
        if (limits->limits.count && count > most) {
            most = count;
            volumes->for_new_pools = entry;
        }
    }
    map_free(&counts);
}

/* Adds the volumes and claims of `volumes->storage` that are new, and takes its limits. Fills in `by_name`, which maps
 * each volume's name to its live_volume. */
static void add_from_storage(struct volumes *volumes, struct map *by_name)
{
    const struct storage *storage = volumes->storage;
    FOR_EACH (volume, volumes->listed)
        map_put(by_name, (uintptr_t)(*volume)->spec->name, *volume);
    volumes->listed.count = 0;
    FOR_EACH (spec, storage->volumes) {
        struct live_volume *volume = map_get(by_name, (uintptr_t)spec->name);
        if (!volume) {
            map_put(by_name, (uintptr_t)spec->name, volume = arena_new(&volumes->arena, struct live_volume, 1));
            *volume = (struct live_volume){
                spec, *spec->claim_name ? claim_key(spec->claim_namespace, spec->claim_name) : 0, disk_of(&spec->csi)};
        }
        vec_push(&volumes->listed, volume);
    }
    FOR_EACH (claim, storage->claims)
        if (!map_get(&volumes->claims, claim_key(claim->namespace, claim->name)))
            add_claim(volumes, claim, claim_key(claim->namespace, claim->name))->volume =
                map_get(by_name, (uintptr_t)claim->volume_name);
    FOR_EACH (limits, storage->csi_nodes)
        node_entry(volumes, limits->name)->limits = limits;
    add_limits_for_new_nodes(volumes);
}

void volumes_update(struct volumes *volumes, const struct storage *storage)
{
    struct map by_name = {0}, kept = {0};
    FOR_EACH (claim, storage->claims)
        map_put(&kept, claim_key(claim->namespace, claim->name), claim);
    FOR_EACH (claim, volumes->storage->claims) {
        uint64_t key = claim_key(claim->namespace, claim->name);
        struct live_claim *live = map_get(&volumes->claims, key);
        /* Pods that use a deleted claim keep it, but no other pod can start with it. */
        if (live && !map_get(&kept, key))
            live->claim.deleting = true;
    }
    FOR_EACH (claim, storage->claims) {
        const struct live_claim *live = map_get(&volumes->claims, claim_key(claim->namespace, claim->name));
        if (live && live->claim.deleting && !claim->deleting)
            map_remove(&volumes->claims, live->key);
    }
    volumes->storage = storage;
    volumes->bindings++;
    add_from_storage(volumes, &by_name);
    map_free(&by_name);
    map_free(&kept);
}

void volumes_init(struct volumes *volumes, const struct catalog *catalog, const struct storage *storage)
{
    *volumes = (struct volumes){.catalog = catalog, .storage = storage};
    struct map by_name = {0};
    add_from_storage(volumes, &by_name);
    FOR_EACH (attachment, storage->attachments) {
        const struct live_volume *volume = map_get(&by_name, (uintptr_t)attachment->volume_name);
        struct node_volumes *entry = node_entry(volumes, attachment->node);
        if (volume && volume->spec->csi.driver && !volume->spec->csi.in_tree)
            vec_push(&entry->attachments, (struct attached_disk){volume->spec->csi, volume->disk});
    }
    map_free(&by_name);
}

void volumes_free(struct volumes *volumes)
{
    FOR_EACH (entry, volumes->nodes)
        vec_free(&(*entry)->attachments);
    vec_free(&volumes->nodes);
    vec_free(&volumes->listed);
    map_free(&volumes->claims);
    map_free(&volumes->by_node_name);
    map_free(&volumes->for_copies);
    arena_free(&volumes->arena);
}

char *pod_claim_name(const struct pod *pod, const struct pod_volume *volume)
{
    if (volume->claim_name)
        return g_strdup(volume->claim_name);
    return volume->claim_outlives_pod ? g_strconcat(volume->name, "-", pod->name, NULL)
                                      : g_strconcat(pod->name, "-", volume->name, NULL);
}

static uint64_t key_of(const struct pod *pod, const struct pod_volume *volume)
{
    g_autofree char *made = volume->claim_name ? NULL : pod_claim_name(pod, volume);
    return claim_key(pod->spec->namespace, made ? made : volume->claim_name);
}

struct live_claim *volumes_claim_of(const struct volumes *volumes, const struct pod *pod,
                                    const struct pod_volume *volume)
{
    return volume->claim_name || volume->claim_template ? map_get(&volumes->claims, key_of(pod, volume)) : NULL;
}

/* A copy of a node has the limits of that node, and a node of a new pool has the cluster's commonest. */
const struct node_volumes *volumes_of_node(const struct volumes *volumes, const struct node *node)
{
    const struct node_volumes *entry = map_get(&volumes->by_node_name, (uintptr_t)node->name);
    entry = entry ? entry : map_get(&volumes->for_copies, (uintptr_t)node->spec->original);
    return entry || !node->spec->is_derived || !*node->spec->pool ? entry : volumes->for_new_pools;
}

struct attached_disk volumes_disk_of(const struct volumes *volumes, const struct pod *pod,
                                     const struct pod_volume *volume)
{
    const struct live_claim *claim = volumes_claim_of(volumes, pod, volume);
    if (!claim)
        return (struct attached_disk){volume->csi, disk_of(&volume->csi)};
    if (claim->volume)
        return (struct attached_disk){claim->volume->spec->csi, claim->volume->disk};
    return (struct attached_disk){
        claim->class ? storage_class_driver(volumes->catalog, claim->class) : (struct csi_volume){0}, claim->key};
}

/* Mirrors IsMultiAttachAllowed in pkg/volume/util/util.go. If the input lacks the volume, its class tells the driver.
 * If it lacks both, a manifest's claim is taken for a disk, while a dumped one stays unknown. */
bool volumes_attaches_to_one_node(const struct volumes *volumes, const struct pod *pod, const struct pod_volume *volume)
{
    const struct live_claim *claim = volumes_claim_of(volumes, pod, volume);
    if (!claim)
        return volume->csi.driver && !volume->disk.shareable;
    const struct persistent_volume *bound = claim->volume ? claim->volume->spec : NULL;
    unsigned access = bound ? bound->terms.access : claim->claim.terms.access;
    if (!access || access & (ACCESS_MANY | ACCESS_READ_MANY) || (volume->claim_template && !volume->claim_outlives_pod))
        return false;
    bool is_known = bound && !bound->is_placeholder;
    if (!is_known && !claim->class)
        return !bound;
    struct csi_volume csi = is_known ? bound->csi : storage_class_driver(volumes->catalog, claim->class);
    return csi.in_tree || (csi.driver && storage_driver_attaches(volumes->storage, csi.driver));
}

static struct node_terms same_zone_as(struct arena *arena, symbol key, const struct node *node)
{
    symbol zone = node ? labels_get(node->spec->labels, key) : NULL;
    if (!zone)
        return (struct node_terms){0};
    struct requirement in_zone = {key, MATCH_IN, {arena_copy(arena, &zone, sizeof zone), 1}};
    struct node_term term = {.labels = {arena_copy(arena, &in_zone, sizeof in_zone), 1}};
    return (struct node_terms){true, {arena_copy(arena, &term, sizeof term), 1}};
}

static struct live_volume *provision(struct volumes *volumes, const struct live_claim *claim, const struct node *node)
{
    struct persistent_volume *spec = arena_new(&volumes->arena, struct persistent_volume, 1);
    spec->name = "provisioned";
    spec->terms = claim->claim.terms;
    spec->affinity = same_zone_as(&volumes->arena, volumes->catalog->known.zone, node);
    spec->csi = storage_class_driver(volumes->catalog, claim->class);
    return arena_copy(&volumes->arena, &(struct live_volume){spec, claim->key, claim->key}, sizeof(struct live_volume));
}

void volumes_reserve(struct live_claim *claim, struct live_volume *volume, const struct node *node)
{
    claim->reserved = true;
    claim->reserved_volume = volume;
    if (volume)
        volume->claim_key = claim->key;
    else
        claim->claim.selected_node = node->name;
}

void volumes_unreserve(struct volumes *volumes, struct live_claim *claim)
{
    if (claim->reserved_volume && !*claim->reserved_volume->spec->claim_name)
        claim->reserved_volume->claim_key = 0;
    claim->claim.selected_node = volumes->catalog->known.empty;
    claim->reserved = false;
    claim->reserved_volume = NULL;
}

void volumes_bind(struct volumes *volumes, struct live_claim *claim, const struct node *node)
{
    volumes->bindings++;
    claim->volume = claim->reserved_volume ? claim->reserved_volume : provision(volumes, claim, node);
    claim->claim.volume_name = claim->volume->spec->name;
    claim->claim.bind_completed = true;
    claim->reserved = false;
    claim->reserved_volume = NULL;
}

bool volume_matches_claim(const struct live_volume *volume, const struct live_claim *live)
{
    const struct claim *claim = &live->claim;
    const struct volume_terms *offered = &volume->spec->terms, *wanted = &claim->terms;
    if (offered->storage_class != wanted->storage_class || offered->bytes < wanted->bytes ||
        offered->block != wanted->block || offered->attributes_class != wanted->attributes_class ||
        volume->spec->deleting)
        return false;
    if (volume->claim_key)
        return volume->claim_key == live->key;
    return volume->spec->available && !(wanted->access & ~offered->access) &&
           (!claim->selector.present || selector_matches(&claim->selector, volume->spec->labels));
}

/* Does the volume controller's work for a claim that does not wait for its pod. */
static void provide(struct volumes *volumes, struct live_claim *claim)
{
    static const struct storage_class assumed_class = {"assumed", "podsim", .waits_for_consumer = true};
    if (claim_is_bound(claim) || (claim->class && claim->class->waits_for_consumer))
        return;
    struct live_volume *best = claim->volume;
    FOR_EACH (volume, volumes->listed)
        if (!claim->volume && volume_matches_claim(*volume, claim) &&
            (!best || (*volume)->spec->terms.bytes < best->spec->terms.bytes))
            best = *volume;
    if (best)
        volumes_reserve(claim, best, NULL);
    if (best || (claim->class && storage_class_provisions(claim->class)))
        volumes_bind(volumes, claim, NULL);
    else if (!claim->class)
        claim->claim.terms.storage_class = (claim->class = &assumed_class)->name;
}

void volumes_provide_named_claims(struct volumes *volumes, const struct pod_spec *spec)
{
    FOR_EACH (volume, spec->volumes) {
        struct live_claim *claim =
            volume->claim_name ? map_get(&volumes->claims, claim_key(spec->namespace, volume->claim_name)) : NULL;
        if (claim && !claim->claim.is_dumped)
            provide(volumes, claim);
    }
}

void volumes_create_own_claims(struct volumes *volumes, const struct pod *pod)
{
    FOR_EACH (volume, pod->spec->volumes)
        if (volume->claim_template && !volumes_claim_of(volumes, pod, volume))
            provide(volumes, add_claim(volumes, volume->claim_template, key_of(pod, volume)));
}

void volumes_delete_ephemeral(struct volumes *volumes, const struct pod *pod)
{
    FOR_EACH (volume, pod->spec->volumes)
        if (volume->claim_template && !volume->claim_outlives_pod)
            map_remove(&volumes->claims, key_of(pod, volume));
}
