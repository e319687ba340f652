/* Creates the cluster, and adds, edits and removes its nodes. The order of the nodes mirrors
 * pkg/scheduler/backend/cache/node_tree.go. See AddNode, UpdateNode and RemoveNode there. */
#include "base/check.h"
#include "cluster/cluster.h"

struct cluster *cluster_create(const struct catalog *catalog, const struct objects *objects)
{
    struct cluster *cluster = g_new0(struct cluster, 1);
    cluster->catalog = catalog;
    cluster->objects = objects;
    cluster->kubernetes = kubernetes_follow((struct kubernetes_version){0});
    cluster->version = cluster->node_version = 1;
    cluster->topology_counts = topology_counts_create(catalog, &cluster->nodes, &cluster->order);
    volumes_init(&cluster->volumes, catalog, &objects->storage);
    devices_init(&cluster->devices, objects);
    vec_append(&cluster->budgets, objects->budgets);
    return cluster;
}

void cluster_set_budgets(struct cluster *cluster, budget_list budgets)
{
    cluster->budgets.count = 0;
    FOR_EACH (budget, budgets)
        vec_push(&cluster->budgets, *budget);
    cluster->budgets_version++;
}

void cluster_set_objects(struct cluster *cluster, const struct objects *objects)
{
    cluster->objects = objects;
    volumes_update(&cluster->volumes, &objects->storage);
    devices_set_inventory(&cluster->devices, objects->devices.inventory);
    cluster->version++;
    cluster->node_version++;
}

void cluster_deallocate(struct cluster *cluster, struct shared_claim *claim)
{
    devices_release_found(&cluster->devices, claim);
    cluster->version++;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    FOR_EACH (node, cluster->nodes) {
        vec_free(&(*node)->pods);
        vec_free(&(*node)->nominees);
        vec_free(&(*node)->ports);
    }
    FOR_EACH (zone, cluster->zones)
        vec_free(&zone->nodes);
    FOR_EACH (image, cluster->images)
        vec_free(&(*image)->nodes);
    FOR_EACH (images, cluster->node_images)
        vec_free(&images->listed);
    vec_free(&cluster->node_images);
    vec_free(&cluster->nodes);
    vec_free(&cluster->order);
    vec_free(&cluster->zones);
    vec_free(&cluster->images);
    vec_free(&cluster->priorities);
    vec_free(&cluster->budgets);
    vec_free(&cluster->listeners);
    vec_free(&cluster->telemetry.nodes);
    vec_free(&cluster->telemetry.workloads);
    map_free(&cluster->telemetry.workload_numbers);
    warnings_free(&cluster->warnings);
    vec_free(&cluster->extender_calls);
    map_free(&cluster->nodes_by_name);
    map_free(&cluster->images_by_name);
    columns_free(&cluster->columns);
    topology_counts_destroy(cluster->topology_counts);
    volumes_free(&cluster->volumes);
    devices_free(&cluster->devices);
    arena_free(&cluster->arena);
    g_free(cluster);
}

struct node *cluster_find_node(const struct cluster *cluster, symbol name)
{
    return map_get(&cluster->nodes_by_name, (uintptr_t)name);
}

image_list cluster_node_images(const struct cluster *cluster, const struct node *node)
{
    if (node->id >= cluster->node_images.count)
        return (image_list){0};
    const struct node_images *images = &cluster->node_images.items[node->id];
    return (image_list){images->listed.items, images->listed.count};
}

static void count_images(struct cluster *cluster, const struct node *node, int sign)
{
    image_list images = cluster_node_images(cluster, node);
    FOR_EACH (listed, images) {
        struct cached_image *image = map_get(&cluster->images_by_name, (uintptr_t)listed->name);
        if (!image) {
            image = arena_new(&cluster->arena, struct cached_image, 1);
            map_put(&cluster->images_by_name, (uintptr_t)listed->name, image);
            vec_push(&cluster->images, image);
        }
        if (node_has_image(node, image) == (sign > 0))
            continue;
        if (!image->node_count)
            image->bytes = listed->bytes;
        image->node_count += (size_t)sign;
        vec_cover(&image->nodes, node->id / WORD_BITS);
        bits_assign(image->nodes.items, node->id, sign > 0);
    }
}

void cluster_set_images(struct cluster *cluster, const struct node *node, image_list images)
{
    if (!images.count && !cluster_node_images(cluster, node).count)
        return;
    count_images(cluster, node, -1);
    vec_cover(&cluster->node_images, node->id);
    struct node_images *own = &cluster->node_images.items[node->id];
    own->listed.count = 0;
    FOR_EACH (image, images)
        vec_push(&own->listed, *image);
    if (node->present)
        count_images(cluster, node, 1);
}

/* Takes the node out of the indexes (`sign` -1) before it changes, or puts it back (1) afterwards. */
static void count_node(struct cluster *cluster, struct node *node, int sign)
{
    topology_counts_count_node(cluster->topology_counts, node, sign);
    cluster->soft_taint_count +=
        (size_t)(sign * taints_untolerated(node->taints, EFFECT_PREFER_NO_SCHEDULE, (toleration_list){0}));
    cluster->node_version++;
    node->version = ++cluster->version;
}

static size_t zone_index(const struct cluster *cluster, const struct node *node)
{
    size_t index = 0;
    while (index < cluster->zones.count &&
           (cluster->zones.items[index].name != node->zone || cluster->zones.items[index].region != node->region))
        index++;
    return index;
}

static struct node *create_node(struct cluster *cluster, symbol name)
{
    size_t resources = (size_t)cluster->catalog->resource_count;
    struct node *node = arena_new(&cluster->arena, struct node, 1);
    node->requested.amounts = arena_new(&cluster->arena, int64_t, 2 * resources);
    node->allocatable = node->requested.amounts + resources;
    node->id = (uint32_t)cluster->nodes.count;
    node->name = name;
    node->name_hash = hash_text(0, name);
    vec_push(&cluster->nodes, node);
    map_put(&cluster->nodes_by_name, (uintptr_t)name, node);
    return node;
}

static void apply_spec(struct cluster *cluster, struct node *node, const struct node_spec *spec)
{
    node->spec = spec;
    node->cordoned = spec->cordoned;
    node->taints = spec->taints;
    node->zone = node_spec_zone(cluster->catalog, spec);
    node->region = node_spec_region(cluster->catalog, spec);
    symbol rack = labels_get(spec->labels, catalog_find(cluster->catalog, "podsim/rack"));
    node->rack = rack ? rack : node->zone;
    for (int resource = 0; resource < cluster->catalog->resource_count; resource++)
        node->allocatable[resource] = node_spec_allocatable(spec, resource);
    node->requested.cards = node->allocatable[RESOURCE_GPU] / MILLI;
    if (node->requested.cards && !node->requested.card_milli)
        node->requested.card_milli = arena_new(&cluster->arena, uint16_t, NUMBERED_CARDS);
    cluster->order_is_stale = true;
}

static void enter_zone(struct cluster *cluster, struct node *node)
{
    size_t zone = zone_index(cluster, node);
    if (zone == cluster->zones.count)
        vec_push(&cluster->zones, (struct zone){.region = node->region, .name = node->zone});
    vec_push(&cluster->zones.items[zone].nodes, node);
}

static void leave_zone(struct cluster *cluster, const struct node *node)
{
    size_t index = zone_index(cluster, node), at = 0;
    node_array *nodes = &cluster->zones.items[index].nodes;
    while (nodes->items[at] != node)
        at++;
    vec_erase(nodes, at);
    if (!nodes->count) {
        vec_free(nodes);
        vec_erase(&cluster->zones, index);
    }
}

struct node *cluster_add_node(struct cluster *cluster, const struct node_spec *spec)
{
    struct node *node = cluster_find_node(cluster, spec->name);
    node = node ? node : create_node(cluster, spec->name);
    CHECK(!node->present);
    if (node->spec != spec)
        cluster_set_images(cluster, node, spec->images);
    node->present = true;
    count_images(cluster, node, 1);
    apply_spec(cluster, node, spec);
    enter_zone(cluster, node);
    count_node(cluster, node, 1);
    return node;
}

void cluster_remove_node(struct cluster *cluster, struct node *node)
{
    CHECK(node->present && !node->pods.count);
    count_node(cluster, node, -1);
    count_images(cluster, node, -1);
    node->present = false;
    leave_zone(cluster, node);
    cluster->order_is_stale = true;
}

void cluster_edit_node(struct cluster *cluster, struct node *node, const struct node_spec *spec)
{
    count_node(cluster, node, -1);
    bool moves = node->zone != node_spec_zone(cluster->catalog, spec) ||
                 node->region != node_spec_region(cluster->catalog, spec);
    if (moves)
        leave_zone(cluster, node);
    apply_spec(cluster, node, spec);
    if (moves)
        enter_zone(cluster, node);
    count_node(cluster, node, 1);
}

void cluster_set_cordon(struct cluster *cluster, struct node *node, bool cordoned)
{
    count_node(cluster, node, -1);
    node->cordoned = cordoned;
    count_node(cluster, node, 1);
}

bool cluster_set_taint(struct cluster *cluster, struct node *node, symbol key, unsigned effects)
{
    unsigned present = 0;
    FOR_EACH (taint, node->taints)
        present |= taint->key == key ? taint->effect : 0;
    if (present == effects)
        return false;
    VEC(struct taint) taints = {0};
    FOR_EACH (taint, node->taints)
        if (taint->key != key)
            vec_push(&taints, *taint);
    FOR_EACH_BIT (effect, effects)
        vec_push(&taints, (struct taint){key, cluster->catalog->known.empty, 1U << effect});
    count_node(cluster, node, -1);
    arena_keep(&cluster->arena, &node->taints, &taints);
    count_node(cluster, node, 1);
    return true;
}

void cluster_refresh(struct cluster *cluster)
{
    if (!cluster->order_is_stale)
        return;
    cluster->order.count = 0;
    for (size_t rank = 0, before = SIZE_MAX; before != cluster->order.count; rank++) {
        before = cluster->order.count;
        FOR_EACH (zone, cluster->zones) {
            if (rank < zone->nodes.count) {
                zone->nodes.items[rank]->position = (uint32_t)cluster->order.count;
                vec_push(&cluster->order, zone->nodes.items[rank]);
            }
        }
    }
    columns_rebuild(&cluster->columns, cluster->order.items, cluster->order.count, cluster->catalog->resource_count,
                    cluster->version);
    topology_counts_note_order(cluster->topology_counts);
    cluster->order_is_stale = false;
}
