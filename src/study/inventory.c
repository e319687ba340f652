/* Counts a scenario's nodes and trace events, and finds the kinds of object that its dump is missing. */
#include "study/inventory.h"

/* Returns sum + amount * times, or INT64_MAX if that would overflow. */
static int64_t saturated(int64_t sum, int64_t amount, int64_t times)
{
    __int128_t result = (__int128_t)amount * times + sum;
    return (int64_t)MIN(result, INT64_MAX);
}

static void add(struct object_totals *sum, struct object_totals part)
{
    *sum = (struct object_totals){
        sum->count + part.count, saturated(sum->pods, part.pods, 1), saturated(sum->millicpu, part.millicpu, 1),
        saturated(sum->memory_bytes, part.memory_bytes, 1), saturated(sum->gpu_milli, part.gpu_milli, 1)};
}

static struct object_totals totals_of_pods(struct pod_requests requests, int64_t pods)
{
    return (struct object_totals){1, pods, saturated(0, requests.cpu.amount, pods),
                                  saturated(0, requests.memory.amount, pods),
                                  saturated(0, pod_requests_gpus(&requests), pods)};
}

static void add_to_group(totals_groups *groups, struct map *numbers, symbol name, struct object_totals part)
{
    size_t number = map_number(numbers, (uintptr_t)name);
    if (number == groups->count)
        vec_push(groups, (struct totals_group){name});
    add(&groups->items[number].totals, part);
}

static int compare_groups(const void *a, const void *b)
{
    return strcmp(((const struct totals_group *)a)->name, ((const struct totals_group *)b)->name);
}

static struct object_totals size_of(const struct node_spec *node)
{
    return (struct object_totals){1, node_spec_allocatable(node, RESOURCE_PODS),
                                  node_spec_allocatable(node, RESOURCE_CPU),
                                  node_spec_allocatable(node, RESOURCE_MEMORY), node_spec_gpus(node)};
}

static void count_nodes(struct inventory *inventory)
{
    const struct scenario *scenario = inventory->scenario;
    struct map pools = {0}, zones = {0};
    node_specs nodes = {0};
    vec_append(&nodes, scenario->nodes);
    struct trace_cursor *cursor = trace_open(scenario->workload->trace);
    for (const struct trace_event *event; (event = trace_next(cursor));) {
        if (event->kind != TRACE_NODE_JOIN || fleet_resizes(scenario->fleet, event->node))
            continue;
        if (event->time_us)
            add(&inventory->later_nodes, size_of(event->node));
        else
            vec_push(&nodes, event->node);
    }
    trace_close(cursor);
    FOR_EACH (node, nodes) {
        add(&inventory->nodes, size_of(*node));
        add_to_group(&inventory->pools, &pools, (*node)->pool, size_of(*node));
        add_to_group(&inventory->zones, &zones, node_spec_zone(scenario->catalog, *node), size_of(*node));
        inventory->cordoned += (*node)->cordoned;
        inventory->not_ready += (*node)->is_not_ready;
    }
    vec_sort(&inventory->pools, compare_groups);
    vec_sort(&inventory->zones, compare_groups);
    vec_free(&nodes);
    map_free(&pools);
    map_free(&zones);
}

static void count_events(struct inventory *inventory)
{
    struct workload_cursor *cursor = workload_open(inventory->scenario->workload, SURVEY_SEED);
    for (const struct trace_event *event; (event = workload_next_row(cursor));) {
        inventory->events[event->kind] += MAX(trace_event_pods(event), 1);
        if (event->kind == TRACE_POD)
            add(&inventory->traced, totals_of_pods(trace_event_requests(event), (int64_t)trace_event_pods(event)));
        if (event->kind == TRACE_POD && event->on_node && !event->time_us)
            add(&inventory->found_running,
                totals_of_pods(trace_event_requests(event), (int64_t)trace_event_pods(event)));
    }
    workload_close(cursor);
}

static bool selects_namespaces(const struct pod_spec *spec)
{
    const pod_terms lists[] = {spec->pod_affinity.required, spec->pod_affinity.forbidden, spec->pod_affinity.preferred};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (term, lists[i])
            if (term->namespace_selector.requirements.count)
                return true;
    return false;
}

static bool has_inferred(const struct scenario *scenario, enum controller_kind kind)
{
    FOR_EACH (controller, scenario->controllers)
        if (controller->is_inferred && controller->kind == kind)
            return true;
    return false;
}

/* A cluster may really have no objects of some kind. So a kind is reported as missing only if the rest of the input
 * shows that it is needed, or if its absence would otherwise go unnoticed. */
static void find_missing_kinds(struct inventory *inventory)
{
    const struct scenario *scenario = inventory->scenario;
    const struct recording *recording = scenario->workload->recording;
    bool has_claims = false, has_priorities = false, needs_namespaces = false,
         has_real_pods = recording || scenario->objects->finished_pods,
         has_real_nodes = recording && recording->nodes.count;
    FOR_EACH (pod, scenario->pods)
        has_real_pods |= (*pod)->uid != 0;
    FOR_EACH (node, scenario->objects->nodes)
        has_real_nodes |= (*node)->created_s != 0;
    FOR_EACH (spec, scenario->catalog->specs) {
        FOR_EACH (volume, (*spec)->volumes)
            has_claims |= volume->claim_name || volume->claim_template;
        has_priorities |= (*spec)->priority && (*spec)->priority < 2000000000;
        needs_namespaces |= selects_namespaces(*spec);
    }
    const struct {
        const char *kind;
        bool is_needed;
        struct missing_kind missing;
    } checks[] = {
        {"Node", has_real_pods && !has_real_nodes, {"nodes", "the pods have nowhere to be"}},
        {"Pod", has_real_nodes && !recording, {"pods", "the nodes start empty"}},
        {"Deployment",
         has_inferred(scenario, CONTROLLER_DEPLOYMENT),
         {"deployments,replicasets", "replicas and update rules are inferred from the pods"}},
        {"StatefulSet",
         has_inferred(scenario, CONTROLLER_STATEFUL_SET),
         {"statefulsets", "replicas and claims are inferred from the pods"}},
        {"DaemonSet",
         has_inferred(scenario, CONTROLLER_DAEMON_SET),
         {"daemonsets", "which nodes they run on is inferred from the pods"}},
        {"Job", has_inferred(scenario, CONTROLLER_JOB), {"jobs", "each makes no more pods than it has"}},
        {"CronJob", has_real_pods && !recording, {"cronjobs", "if there are any, they start no Jobs"}},
        {"HorizontalPodAutoscaler",
         has_real_pods && !recording,
         {"horizontalpodautoscalers", "if there are any, replicas follow no demand and have no bounds"}},
        {"Service", has_real_pods, {"services", "pods are spread by their owners alone"}},
        {"PodDisruptionBudget",
         has_real_pods,
         {"poddisruptionbudgets", "if there are any, drains and preemption ignore them"}},
        {"PriorityClass",
         has_real_pods && has_priorities,
         {"priorityclasses", "only the classes that pods show are known"}},
        {"Namespace", needs_namespaces, {"namespaces", "namespace selectors see no labels"}},
        {"PersistentVolumeClaim",
         has_real_pods && has_claims,
         {"persistentvolumeclaims", "claims are taken to be bound"}},
        {"PersistentVolume",
         has_real_pods && has_claims,
         {"persistentvolumes", "volumes are taken to be reachable from every node"}},
        {"StorageClass", has_claims, {"storageclasses", "a new claim gets a disk in its first pod's zone"}},
        {"CSINode", has_real_pods && has_claims, {"csinodes", "nodes take any number of volumes"}},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i].is_needed && !objects_kind(scenario->objects, checks[i].kind))
            vec_push(&inventory->missing_kinds, checks[i].missing);
}

void inventory_build(struct inventory *inventory, const struct scenario *scenario)
{
    *inventory = (struct inventory){scenario};

    count_nodes(inventory);
    inventory_count_pods(inventory);
    vec_sort(&inventory->kinds, compare_groups);
    count_events(inventory);
    trace_profile_build(&inventory->profile, scenario);
    find_missing_kinds(inventory);
}

void inventory_free(struct inventory *inventory)
{
    vec_free(&inventory->pools);
    vec_free(&inventory->zones);
    vec_free(&inventory->kinds);
    vec_free(&inventory->missing_kinds);
    trace_profile_free(&inventory->profile);
}
