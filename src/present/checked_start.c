/* The rules here are those by which a run begins: add_listed_pod in world/arrivals.c, and `suits` in
 * controllers/workloads/daemon_set.c. */
#include "present/checked_start.h"

/* `pods` may be negative. Sums stop at the largest number, as the inventory's do. */
static void add_pods(struct holding *sum, struct demand demand, int64_t pods)
{
    int64_t *totals[] = {&sum->pods, &sum->millicpu, &sum->memory_bytes, &sum->gpu_milli};
    const int64_t amounts[] = {1, demand.cpu.amount, demand.memory.amount, demand.gpu_milli};
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        *totals[i] = (int64_t)CLAMP((__int128_t)amounts[i] * pods + *totals[i], 0, INT64_MAX);
}

static void add_pod(struct holding *sum, struct demand demand)
{
    sum->count++;
    add_pods(sum, demand, 1);
}

/* `nodes` holds the names of the nodes at time zero. */
static struct holding *standing_of(struct checked_start *start, const struct scenario *scenario,
                                   const struct map *nodes, const struct listed_pod *pod)
{
    bool is_displaced = !fleet_cutoff_us(scenario->fleet, pod->pinned ? pod->pinned : pod->node);
    bool is_pending = !*pod->node || is_displaced || (scenario->repacks && pod->spec->owner.type != OWNER_NODE);
    symbol needed = pod->pinned ? pod->pinned : is_pending ? NULL : pod->node;
    if (needed && !map_get(nodes, (uintptr_t)needed)) {
        start->on_absent_nodes++;
        return &start->left_out;
    }
    return !is_pending ? &start->bound : pod->grace_left_us < 0 ? &start->pending : &start->left_out;
}

/* How many of one controller's pods are in the files and not terminating, and how many of those the run keeps. */
struct replica_count {
    int64_t listed, kept;
};

static void count_pods(struct checked_start *start, const struct scenario *scenario, struct map *replicas,
                       struct arena *arena)
{
    struct map nodes = {0};
    FOR_EACH (node, scenario->nodes)
        map_put(&nodes, (uintptr_t)(*node)->name, *node);
    FOR_EACH (item, scenario->pods) {
        const struct listed_pod *pod = *item;
        struct holding *standing = standing_of(start, scenario, &nodes, pod);
        add_pod(standing, pod->spec->demand);
        if (pod->grace_left_us >= 0 && standing == &start->bound)
            add_pod(&start->terminating, pod->spec->demand);
        if (pod->grace_left_us >= 0 || !pod->controller)
            continue;
        struct replica_count *count = map_get(replicas, (uintptr_t)pod->controller);
        if (!count)
            map_put(replicas, (uintptr_t)pod->controller, count = arena_new(arena, struct replica_count, 1));
        count->listed++;
        count->kept += standing != &start->left_out;
    }
    map_free(&nodes);
}

static struct holding *kind_called(struct checked_start *start, const char *name)
{
    FOR_EACH (kind, start->kinds)
        if (strcmp(kind->name, name) == 0)
            return &kind->holding;
    vec_push(&start->kinds, (struct holding_group){name});
    return &vec_last(&start->kinds).holding;
}

/* The inventory has the replicas as the files state them. A run does not count the pods that it leaves out, and an
 * autoscaler at once brings the replicas within its bounds. */
static void correct_replicas(struct checked_start *start, const struct controller_spec *controller,
                             const struct replica_count *found)
{
    struct replica_count count = {controller->replicas, controller->replicas};
    if (controller->replicas == AS_MANY_AS_FOUND)
        count = found ? *found : (struct replica_count){0};
    if (controller->autoscaler && (count.kept || !controller->autoscaler->least))
        count.kept = CLAMP(count.kept, controller->autoscaler->least, controller->autoscaler->most);
    struct demand demand = controller_spec_current(controller)->demand;
    add_pods(&start->workloads, demand, count.kept - count.listed);
    add_pods(kind_called(start, controller->kind_name), demand, count.kept - count.listed);
}

/* On the nodes of a recording a DaemonSet makes no pods, but its recorded pods run there all the same. */
static bool daemon_runs_on(const struct controller_spec *controller, const struct node_spec *node)
{
    const struct pod_spec *spec = controller_spec_current(controller)->spec;
    if (!node_affinity_allows(&spec->node_affinity, node) ||
        taints_untolerated(node->taints, EFFECTS_THAT_BAR, spec->tolerations))
        return false;
    FOR_EACH (name, controller->only_nodes)
        if (*name == node->original)
            return true;
    return !controller->only_nodes.count;
}

/* `total` may be NULL. The scenario lists its DaemonSets before its other controllers. */
static struct holding daemons_on(const struct scenario *scenario, const struct node_spec *node, struct holding *total)
{
    struct holding own = {0};
    for (size_t i = 0; i < scenario->controllers.count && scenario->controllers.items[i].kind == CONTROLLER_DAEMON_SET;
         i++) {
        const struct controller_spec *controller = &scenario->controllers.items[i];
        if (!daemon_runs_on(controller, node))
            continue;
        add_pod(&own, controller_spec_current(controller)->demand);
        if (total)
            add_pods(total, controller_spec_current(controller)->demand, 1);
    }
    return own;
}

static int compare_holdings(struct holding a, struct holding b)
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

/* Stands in for the nodes if the input has none. It has the labels that a pool's nodes get. */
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

static void count_daemons(struct checked_start *start, const struct scenario *scenario, struct arena *arena)
{
    struct holding *total = kind_called(start, "DaemonSet");
    *total = (struct holding){total->count};
    node_specs nodes = nodes_at_time_zero(scenario);
    if (!nodes.count) {
        struct node_spec node = plain_node(scenario->catalog, arena);
        start->daemons = daemons_on(scenario, &node, NULL);
    }
    FOR_EACH (node, nodes) {
        struct holding own = daemons_on(scenario, *node, total);
        int order = compare_holdings(own, start->daemons);
        start->daemons_differ |= node != nodes.items && order;
        start->daemons = order > 0 ? own : start->daemons;
    }
    vec_free(&nodes);
}

void checked_start_take(struct checked_start *start, const struct inventory *inventory)
{
    const struct scenario *scenario = inventory->scenario;
    struct arena arena = {0};
    struct map replicas = {0};
    *start = (struct checked_start){.workloads = inventory->workloads};
    vec_append(&start->kinds, inventory->kinds);
    count_pods(start, scenario, &replicas, &arena);
    FOR_EACH (controller, scenario->controllers)
        if (controller_has_replicas(controller))
            correct_replicas(start, controller, map_get(&replicas, (uintptr_t)controller->workload));
    if (scenario->controllers.count && scenario->controllers.items[0].kind == CONTROLLER_DAEMON_SET)
        count_daemons(start, scenario, &arena);
    map_free(&replicas);
    arena_free(&arena);
}

void checked_start_free(struct checked_start *start)
{
    vec_free(&start->kinds);
}
