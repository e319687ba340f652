/* Counts the pods and workloads at time zero. The rules here must match those by which a run adds the pods of the
 * cluster's files, in add_listed_pod of world/arrivals.c. */
#include "study/inventory.h"

/* Adds the requests of this many pods. The sums saturate at INT64_MAX. */
static void add_pods(struct object_totals *sum, struct pod_requests requests, int64_t pods)
{
    int64_t *sums[] = {&sum->pods, &sum->millicpu, &sum->memory_bytes, &sum->gpu_milli};
    const int64_t amounts[] = {1, requests.cpu.amount, requests.memory.amount, pod_requests_gpus(&requests)};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        *sums[i] = (int64_t)CLAMP((__int128_t)amounts[i] * pods + *sums[i], 0, INT64_MAX);
}

static void add_pod(struct object_totals *sum, struct pod_requests requests)
{
    sum->count++;
    add_pods(sum, requests, 1);
}

/* Returns the totals that the pod belongs in: bound, pending or left out. `nodes` has the names of the nodes at time
 * zero. */
static struct object_totals *bucket_of(struct inventory *inventory, const struct scenario *scenario,
                                       const struct map *nodes, const struct listed_pod *pod)
{
    bool is_displaced = !fleet_cutoff_us(scenario->fleet, pod->pinned ? pod->pinned : pod->node);
    bool is_orphaned = !map_get(nodes, (uintptr_t)pod->node) && listed_pod_is_replaced(pod);
    bool is_pending =
        !*pod->node || is_displaced || is_orphaned || (scenario->repacks && pod->spec->owner.type != OWNER_NODE);
    symbol needed = pod->pinned ? pod->pinned : is_pending ? NULL : pod->node;
    if (needed && !map_get(nodes, (uintptr_t)needed)) {
        inventory->on_absent_nodes++;
        return &inventory->left_out;
    }
    return !is_pending ? &inventory->bound : pod->grace_left_us < 0 ? &inventory->pending : &inventory->left_out;
}

/* Also counts in `adopted`, for each controller, the pods that it starts with. */
static void count_pods(struct inventory *inventory, const struct scenario *scenario, struct map *adopted)
{
    struct map nodes = {0};
    FOR_EACH (node, scenario->nodes)
        map_put(&nodes, (uintptr_t)(*node)->name, *node);
    FOR_EACH (item, scenario->pods) {
        const struct listed_pod *pod = *item;
        struct object_totals *bucket = bucket_of(inventory, scenario, &nodes, pod);
        const struct pod_spec *spec = pod->spec;
        struct pod_requests containers = spec->requests;
        containers.cpu.amount -= spec->pod_level_millicpu;
        containers.memory.amount -= spec->pod_level_bytes;
        add_pod(&inventory->pods, spec->requests);
        add_pod(&inventory->containers, containers);
        add_pod(bucket, spec->requests);
        inventory->without_requests += !spec->requests.cpu.amount && !spec->requests.memory.amount;
        inventory->static_pods += spec->owner.type == OWNER_NODE;
        inventory->foreign_pods += !pod->controller && spec->owner.type == OWNER_OTHER;
        inventory->ownerless_pods += !pod->controller && spec->owner.type == OWNER_NONE;
        if (pod->grace_left_us >= 0 && bucket == &inventory->bound)
            add_pod(&inventory->terminating, pod->spec->requests);
        if (pod->grace_left_us < 0 && bucket != &inventory->left_out)
            map_put(adopted, (uintptr_t)pod->controller,
                    GSIZE_TO_POINTER(GPOINTER_TO_SIZE(map_get(adopted, (uintptr_t)pod->controller)) + 1));
    }
    map_free(&nodes);
}

static struct object_totals *kind_named(struct inventory *inventory, const char *name)
{
    FOR_EACH (kind, inventory->kinds)
        if (strcmp(kind->name, name) == 0)
            return &kind->totals;
    vec_push(&inventory->kinds, (struct totals_group){name});
    return &vec_last(&inventory->kinds).totals;
}

/* How many pods the controller wants at time zero. A HorizontalPodAutoscaler brings the replicas within its bounds
 * at once, unless the workload was scaled to zero. */
static int64_t pods_wanted(const struct controller_spec *controller, int64_t adopted)
{
    const struct job_spec *job = &controller->job;
    if (controller->kind == CONTROLLER_DAEMON_SET || controller->kind == CONTROLLER_CRON_JOB)
        return 0;
    if (controller->kind == CONTROLLER_JOB && controller->replicas != AS_MANY_AS_FOUND)
        return job->completions == NO_COMPLETIONS ? job->parallelism
                                                  : MIN(job->parallelism, MAX(job->completions - job->succeeded, 0));
    int64_t replicas = controller->replicas == AS_MANY_AS_FOUND ? adopted : controller->replicas;
    const struct pod_autoscaler *autoscaler = controller->autoscaler;
    return autoscaler && (replicas || !autoscaler->min_replicas)
               ? CLAMP(replicas, autoscaler->min_replicas, autoscaler->max_replicas)
               : replicas;
}

static void count_controller(struct inventory *inventory, const struct controller_spec *controller, int64_t adopted)
{
    struct object_totals *sums[] = {kind_named(inventory, controller->kind_name), &inventory->workloads};
    for (size_t i = 0; i < (controller->kind == CONTROLLER_DAEMON_SET ? 1 : COUNT_OF(sums)); i++) {
        sums[i]->count++;
        add_pods(sums[i], controller_spec_current(controller)->requests, pods_wanted(controller, adopted));
    }
    inventory->inferred += controller->is_inferred;
}

/* Returns the totals of the DaemonSet pods on a node, and adds them to `total` unless that is NULL. This relies on
 * the scenario listing its DaemonSets before its other controllers. */
static struct object_totals daemons_on(const struct scenario *scenario, const struct node_spec *node,
                                       struct object_totals *total)
{
    struct object_totals own = {0};
    for (size_t i = 0; i < scenario->controllers.count && scenario->controllers.items[i].kind == CONTROLLER_DAEMON_SET;
         i++) {
        const struct controller_spec *controller = &scenario->controllers.items[i];
        if (!daemon_set_should_run_on(controller, node))
            continue;
        add_pod(&own, controller_spec_current(controller)->requests);
        if (total)
            add_pods(total, controller_spec_current(controller)->requests, 1);
    }
    return own;
}

static int compare_totals(struct object_totals a, struct object_totals b)
{
    return a.millicpu != b.millicpu           ? COMPARE(a.millicpu, b.millicpu)
           : a.memory_bytes != b.memory_bytes ? COMPARE(a.memory_bytes, b.memory_bytes)
                                              : COMPARE(a.pods, b.pods);
}

static node_specs nodes_at_time_zero(const struct scenario *scenario)
{
    node_specs nodes = {0};
    vec_append(&nodes, scenario->nodes);
    struct trace_cursor *cursor = trace_open(scenario->workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor)) && !event->time_us;)
        if (event->kind == TRACE_NODE_JOIN && !fleet_resizes(scenario->fleet, event->node))
            vec_push(&nodes, event->node);
    trace_close(cursor);
    return nodes;
}

/* A stand-in for an input that has no nodes. It has the labels that the nodes of a pool get. */
static struct node_spec plain_node(const struct catalog *catalog, struct arena *arena)
{
    struct node_spec node = {.name = catalog->known.empty};
    for (const char *const *pair = NAMES("kubernetes.io/os", "linux", "kubernetes.io/arch", "amd64"); *pair;
         pair += 2) {
        symbol key = catalog_find(catalog, pair[0]), value = catalog_find(catalog, pair[1]);
        node.labels = key && value ? labels_with(arena, node.labels, key, value) : node.labels;
    }
    return node;
}

static void count_daemons(struct inventory *inventory, const struct scenario *scenario, struct arena *arena)
{
    struct object_totals *kind = kind_named(inventory, "DaemonSet"), *total = &inventory->all_daemons;
    total->count = kind->count;
    node_specs nodes = nodes_at_time_zero(scenario);
    if (!nodes.count) {
        struct node_spec node = plain_node(scenario->catalog, arena);
        inventory->daemons = daemons_on(scenario, &node, NULL);
    }
    FOR_EACH (node, nodes) {
        struct object_totals own = daemons_on(scenario, *node, total);
        int order = compare_totals(own, inventory->daemons);
        inventory->daemons_differ |= node != nodes.items && order;
        inventory->daemons = order > 0 ? own : inventory->daemons;
    }
    *kind = inventory->daemons;
    kind->count = total->count;
    vec_free(&nodes);
}

void inventory_count_pods(struct inventory *inventory)
{
    const struct scenario *scenario = inventory->scenario;
    struct arena arena = {0};
    struct map adopted = {0};
    count_pods(inventory, scenario, &adopted);
    FOR_EACH (controller, scenario->controllers)
        count_controller(inventory, controller,
                         (int64_t)GPOINTER_TO_SIZE(map_get(&adopted, (uintptr_t)controller->workload)));
    if (scenario->controllers.count && scenario->controllers.items[0].kind == CONTROLLER_DAEMON_SET)
        count_daemons(inventory, scenario, &arena);
    map_free(&adopted);
    arena_free(&arena);
}
