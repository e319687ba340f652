/* Keeps a copy of the world's cluster, with a log of the trial changes so that they can be undone. Only the nodes
 * that have changed since the last reset are copied again. */
#include "modules/cluster_snapshot.h"

#include "modules/workloads/workloads.h"

/* The snapshot's copy of a pod. */
struct pod_copy {
    struct pod pod;
    struct pod_instance *instance;
    struct pod_copy *next_free;
};

/* The snapshot's copy of a real node. */
struct node_copy {
    struct node *node;
    uint64_t version, shape; /* The real node's, when it was last copied. */
};

/* An entry of the undo log. */
struct undo_entry {
    enum { ADDED_NODE, REMOVED_NODE, ADDED_POD, REMOVED_POD, EXCLUDED_NODE } kind;
    struct node *node;
    struct placed_pod placed;
    const struct holding *devices; /* Those of a removed pod. */
};

struct cluster_snapshot {
    struct world *world;
    struct workloads *workloads;
    const struct scheduler_config *config;
    int32_t min_priority;
    struct cluster *cluster;
    VEC(struct pipeline *) pipelines;
    VEC(struct node_copy) node_copies; /* By the real node's id. */
    node_array real_nodes, nodes;      /* The real nodes that are present, and their copies. */
    VEC(bool) is_excluded;             /* By the id of the snapshot's node. */
    VEC(struct undo_entry) changes;
    size_t added_nodes;
    struct map new_specs; /* The specs of added nodes, by their template and their number. */
    struct pod_copy *free_list;
};

struct cluster_snapshot *snapshot_create(struct world *world, const struct scheduler_config *config,
                                         int32_t min_priority)
{
    const struct scenario *scenario = world_scenario(world);
    struct cluster_snapshot *snapshot = g_new(struct cluster_snapshot, 1);
    *snapshot = (struct cluster_snapshot){world, workloads_of(world), config, min_priority,
                                          scenario_create_view(scenario, world_seed(world))};
    snapshot->cluster->devices.is_copy = true;
    /* The snapshot borrows the real cluster's volumes. */
    volumes_free(&snapshot->cluster->volumes);
    snapshot->cluster->volumes = world_cluster(snapshot->world)->volumes;
    FOR_EACH (profile, config->profiles)
        vec_push(&snapshot->pipelines, pipeline_create(profile, snapshot->cluster, scenario->engine, NULL));
    return snapshot;
}

void snapshot_destroy(struct cluster_snapshot *snapshot)
{
    if (!snapshot)
        return;
    FOR_EACH (pipeline, snapshot->pipelines)
        pipeline_destroy(*pipeline);
    snapshot->cluster->volumes = (struct volumes){0};
    cluster_destroy(snapshot->cluster);
    vec_free(&snapshot->pipelines);
    vec_free(&snapshot->node_copies);
    vec_free(&snapshot->real_nodes);
    vec_free(&snapshot->nodes);
    vec_free(&snapshot->is_excluded);
    vec_free(&snapshot->changes);
    map_free(&snapshot->new_specs);
    g_free(snapshot);
}

static const struct pod *copy_pod(struct cluster_snapshot *snapshot, const struct pod *pod,
                                  struct pod_instance *instance)
{
    struct pod_copy *copy =
        snapshot->free_list ? snapshot->free_list : arena_new(&snapshot->cluster->arena, struct pod_copy, 1);
    snapshot->free_list = copy->next_free;
    *copy = (struct pod_copy){*pod, instance};
    return &copy->pod;
}

static void drop_pod_copy(struct cluster_snapshot *snapshot, struct node *node, const struct pod *pod)
{
    struct pod_copy *copy = (struct pod_copy *)pod;
    cluster_remove_pod(snapshot->cluster, node, pod);
    copy->next_free = snapshot->free_list;
    snapshot->free_list = copy;
}

struct pod_instance *snapshot_instance_of(const struct pod *pod)
{
    return ((const struct pod_copy *)pod)->instance;
}

/* If `devices` is NULL, the pod gets whichever devices are free. */
static void put_back(struct cluster_snapshot *snapshot, struct node *node, const struct pod *pod,
                     const struct placed_pod *like, const struct holding *devices)
{
    snapshot->cluster->devices.next_holding = devices;
    cluster_add_pod(snapshot->cluster, node, pod, like->cards);
    if (like->terminating)
        cluster_mark_terminating(snapshot->cluster, node, pod, like->preempted);
}

/* Hashes what the filters read of a node, apart from its pods. PreferNoSchedule taints are left out, because they
 * come and go often and no filter reads them. */
static uint64_t shape_of(const struct node *node)
{
    uint64_t shape = hash_address(node->cordoned, node->spec);
    FOR_EACH (taint, node->taints)
        shape += taint->effect & EFFECTS_DO_NOT_SCHEDULE ? hash_address(taint->effect, taint->key) : 0;
    return shape;
}

static struct node *add_to_view(struct cluster_snapshot *snapshot, const struct node_spec *spec)
{
    struct node *node = cluster_add_node(snapshot->cluster, spec);
    vec_cover(&snapshot->is_excluded, node->id);
    return node;
}

/* Copies the real node and its pods again, if the node has changed. */
static void update_node_copy(struct cluster_snapshot *snapshot, const struct node *real)
{
    vec_cover(&snapshot->node_copies, real->id);
    struct node_copy *copy = &snapshot->node_copies.items[real->id];
    if (copy->version == real->version)
        return;
    while (copy->node && copy->node->pods.count)
        drop_pod_copy(snapshot, copy->node, vec_last(&copy->node->pods).pod);
    if (copy->node && copy->node->present && (!real->present || copy->shape != shape_of(real)))
        cluster_remove_node(snapshot->cluster, copy->node);
    if (real->present && (!copy->node || !copy->node->present)) {
        struct node_spec *spec = arena_copy(&snapshot->cluster->arena, real->spec, sizeof *spec);
        spec->taints = real->taints;
        spec->cordoned = real->cordoned;
        spec->images.count = 0;
        copy->node = add_to_view(snapshot, spec);
    }
    *copy = (struct node_copy){copy->node, real->version, shape_of(real)};
    FOR_EACH (placed, real->pods)
        if (placed->priority >= snapshot->min_priority)
            put_back(snapshot, copy->node, copy_pod(snapshot, placed->pod, instance_of(placed->pod)), placed,
                     devices_holding_of(&world_cluster(snapshot->world)->devices, placed->pod));
}

void snapshot_reset(struct cluster_snapshot *snapshot)
{
    const struct cluster *real = world_cluster(snapshot->world);
    snapshot_revert(snapshot, 0);
    snapshot->cluster->volumes = real->volumes;
    snapshot->cluster->objects = real->objects;
    devices_follow(&snapshot->cluster->devices, &real->devices);
    FOR_EACH (node, snapshot->real_nodes)
        if (!(*node)->present)
            update_node_copy(snapshot, *node);
    snapshot->real_nodes.count = snapshot->nodes.count = 0;
    const node_array *in_order = world_nodes_in_order(snapshot->world);
    FOR_EACH (node, *in_order) {
        update_node_copy(snapshot, *node);
        vec_push(&snapshot->real_nodes, *node);
        vec_push(&snapshot->nodes, snapshot_node(snapshot, *node));
    }
}

struct node *snapshot_node(const struct cluster_snapshot *snapshot, const struct node *real)
{
    return snapshot->node_copies.items[real->id].node;
}

const node_array *snapshot_nodes(const struct cluster_snapshot *snapshot)
{
    return &snapshot->nodes;
}

size_t snapshot_fork(const struct cluster_snapshot *snapshot)
{
    return snapshot->changes.count;
}

void snapshot_revert(struct cluster_snapshot *snapshot, size_t mark)
{
    while (snapshot->changes.count > mark) {
        const struct undo_entry *change = &snapshot->changes.items[--snapshot->changes.count];
        if (change->kind == ADDED_NODE) {
            cluster_remove_node(snapshot->cluster, change->node);
            snapshot->added_nodes--;
        } else if (change->kind == REMOVED_NODE) {
            cluster_add_node(snapshot->cluster, change->node->spec);
        } else if (change->kind == ADDED_POD) {
            drop_pod_copy(snapshot, change->node, change->placed.pod);
        } else if (change->kind == REMOVED_POD) {
            put_back(snapshot, change->node, change->placed.pod, &change->placed, change->devices);
        } else {
            snapshot->is_excluded.items[change->node->id] = false;
        }
    }
}

static void add_pod(struct cluster_snapshot *snapshot, struct node *node, const struct pod *pod,
                    struct pod_instance *instance)
{
    struct placed_pod placed = {copy_pod(snapshot, pod, instance),
                                .cards = requested_pick_cards(&node->requested, pod->requests.gpu_milli)};
    put_back(snapshot, node, placed.pod, &placed, NULL);
    vec_push(&snapshot->changes, (struct undo_entry){ADDED_POD, node, placed});
}

void snapshot_add_pod(struct cluster_snapshot *snapshot, struct node *node, struct pod_instance *instance)
{
    add_pod(snapshot, node, instance_pod(instance), instance);
}

void snapshot_remove_pod(struct cluster_snapshot *snapshot, struct node *node, const struct pod *pod)
{
    FOR_EACH (placed, node->pods)
        if (placed->pod == pod)
            vec_push(&snapshot->changes, (struct undo_entry){REMOVED_POD, node, *placed,
                                                             devices_holding_of(&snapshot->cluster->devices, pod)});
    cluster_remove_pod(snapshot->cluster, node, pod);
}

void snapshot_exclude_node(struct cluster_snapshot *snapshot, struct node *node)
{
    if (!snapshot->is_excluded.items[node->id])
        vec_push(&snapshot->changes, (struct undo_entry){EXCLUDED_NODE, node});
    snapshot->is_excluded.items[node->id] = true;
}

bool snapshot_excludes(const struct cluster_snapshot *snapshot, const struct node *node)
{
    return snapshot->is_excluded.items[node->id];
}

void snapshot_remove_node(struct cluster_snapshot *snapshot, struct node *node)
{
    snapshot_exclude_node(snapshot, node);
    while (node->pods.count)
        snapshot_remove_pod(snapshot, node, vec_last(&node->pods).pod);
    cluster_remove_node(snapshot->cluster, node);
    vec_push(&snapshot->changes, (struct undo_entry){REMOVED_NODE, node});
}

static void add_node_agent(struct cluster_snapshot *snapshot, struct node *node, const struct pod_spec *spec,
                           struct pod_requests requests)
{
    if (spec->priority >= snapshot->min_priority)
        add_pod(snapshot, node, &(struct pod){spec, requests, spec->priority, .name = ""}, NULL);
}

/* The n-th added node has the same name every time, so that the snapshot's cluster does not keep growing. */
struct node *snapshot_add_node(struct cluster_snapshot *snapshot, const struct node_spec *node_template)
{
    struct world *world = snapshot->world;
    uint64_t key = hash_address(snapshot->added_nodes, node_template);
    const struct node_spec *spec = map_get(&snapshot->new_specs, key);
    if (!spec)
        map_put(&snapshot->new_specs, key,
                spec = world_copy_node(world, node_template,
                                       world_intern(world, FORMAT("new node %zu", snapshot->added_nodes))));
    snapshot->added_nodes++;
    struct node *node = add_to_view(snapshot, spec);
    vec_push(&snapshot->changes, (struct undo_entry){ADDED_NODE, node});
    for (const struct static_pod *pod = world_static_pods(world, spec->original); pod; pod = pod->next)
        add_node_agent(snapshot, node, pod->listed->spec, pod->listed->spec->requests);
    FOR_EACH (controller, snapshot->workloads->machine_watchers)
        if (daemon_set_wants(*controller, node))
            add_node_agent(snapshot, node, controller_current(*controller)->revision->spec,
                           controller_current(*controller)->revision->requests);
    return node;
}

static struct pipeline *begin_trial(struct cluster_snapshot *snapshot, const struct pod *pod)
{
    const struct scheduler_config *config = snapshot->config;
    const struct profile *profile = config_profile_for(config, snapshot->cluster->catalog, pod->spec->scheduler_name);
    /* The controllers know only one scheduler, so a pod that names an unknown one gets the default profile. */
    struct pipeline *pipeline =
        snapshot->pipelines.items[(profile ? profile : config->default_profile) - config->profiles.items];
    pipeline_begin_trial(pipeline, pod);
    return pipeline;
}

struct trial_result snapshot_try(struct cluster_snapshot *snapshot, const struct pod *pod, const struct node *node)
{
    return pipeline_try(begin_trial(snapshot, pod), node);
}

struct node *snapshot_first_fit(struct cluster_snapshot *snapshot, const struct pod *pod, const node_array *nodes,
                                size_t *start)
{
    if (!nodes->count)
        return NULL;
    struct pipeline *pipeline = begin_trial(snapshot, pod);
    struct resources need = pipeline_min_free_resources(pipeline, pod);
    for (size_t i = 0, at = start ? *start % nodes->count : 0; i < nodes->count;
         i++, at = at + 1 < nodes->count ? at + 1 : 0) {
        struct node *node = nodes->items[at];
        bool is_short = (need.millicpu && need.millicpu > node_free(node, RESOURCE_CPU)) ||
                        (need.memory_bytes && need.memory_bytes > node_free(node, RESOURCE_MEMORY));
        if (is_short || snapshot->is_excluded.items[node->id] || !pipeline_try(pipeline, node).fits)
            continue;
        if (start)
            *start = at + 1;
        return node;
    }
    return NULL;
}
