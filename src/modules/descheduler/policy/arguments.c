/* Reads and checks the `args` of the descheduler's plugins. Upstream has them in the types.go and validation.go of
 * each folder under pkg/framework/plugins. */
#include "base/clock.h"
#include "modules/descheduler/policy/policy.h"

enum { CRITICAL_PRIORITY = 2000000000 };

const char *const strategy_names[] = {"PodLifeTime",
                                      "RemovePodsViolatingNodeAffinity",
                                      "RemovePodsViolatingNodeTaints",
                                      "RemovePodsViolatingInterPodAntiAffinity",
                                      "RemovePodsHavingTooManyRestarts",
                                      "RemoveFailedPods",
                                      "RemoveDuplicates",
                                      "LowNodeUtilization",
                                      "HighNodeUtilization",
                                      "RemovePodsViolatingTopologySpreadConstraint",
                                      NULL};

#define KEYS(...) NAMES("apiVersion", "kind", __VA_ARGS__)

/* Returns a bit for each of the `choices` that the list names. */
static unsigned read_choices(const struct doc *list, const char *const *choices, struct error *err)
{
    unsigned chosen = 0;
    DOC_EACH (item, field_list(list, err))
        chosen |= 1U << field_choice(item, 0, choices, err);
    return chosen;
}

/* Reads a priorityThreshold, which is a value or the name of a PriorityClass. */
static int32_t read_threshold(const struct objects *objects, const struct doc *threshold, struct error *err)
{
    const struct doc *name = doc_get(field_strict_map(threshold, NAMES("name", "value"), err), "name"),
                     *value = doc_get(threshold, "value");
    const char *class = field_text(name, "", err);
    if (!name || !*class)
        return (int32_t)field_integer(value, CRITICAL_PRIORITY, INT32_MIN, CRITICAL_PRIORITY, err);
    int32_t priority = admission_priority_of(&objects->admission, class, CRITICAL_PRIORITY);
    if (value)
        error_at(err, value->where, "keep one", "only one of a priorityThreshold's name and value can be set");
    else if (!admission_knows_priority_class(&objects->admission, class))
        error_at(err, name->where, "add the class to the cluster's files, or give a value",
                 "no PriorityClass is called '%s'", class);
    else if (priority > CRITICAL_PRIORITY)
        error_at(err, name->where, "to evict critical pods, disable the protection SystemCriticalPods",
                 "the priority threshold cannot be greater than %d", CRITICAL_PRIORITY);
    return priority;
}

/* The descheduler does not start if a policy uses both podProtections and the switches that it replaces. */
static void refuse_old_switches(const struct doc *args, struct error *err)
{
    DOC_EACH (entry, args)
        if ((g_str_has_prefix(entry->key, "evict") || g_str_has_prefix(entry->key, "ignore")) &&
            field_bool(entry, false, err))
            error_at(err, entry->where, "say the same under podProtections",
                     "%s cannot be used alongside podProtections", entry->key);
}

const struct evictor *evictor_read(struct read_context *in, const struct objects *objects, const struct doc *args)
{
    struct error *err = in->err;
    field_strict_map(args,
                     KEYS("evictLocalStoragePods", "evictDaemonSetPods", "evictSystemCriticalPods",
                          "evictFailedBarePods", "ignorePvcPods", "ignorePodsWithoutPDB", "podProtections", "nodeFit",
                          "nodeSelector", "labelSelector", "priorityThreshold", "minReplicas", "minPodAge",
                          "noEvictionPolicy"),
                     err);
    const struct doc *protections =
        field_strict_map(doc_get(args, "podProtections"), NAMES("defaultDisabled", "extraEnabled"), err);
    unsigned dropped =
        read_choices(doc_get(protections, "defaultDisabled"),
                     NAMES("PodsWithLocalStorage", "DaemonSetPods", "SystemCriticalPods", "FailedBarePods"), err);
    unsigned added = read_choices(doc_get(protections, "extraEnabled"),
                                  NAMES("PodsWithPVC", "PodsWithoutPDB", "PodsWithResourceClaims"), err);
    if (dropped || added)
        refuse_old_switches(args, err);
    struct evictor evictor = {
        .evicts_local_storage_pods = field_bool(doc_get(args, "evictLocalStoragePods"), dropped & 1, err),
        .evicts_daemon_set_pods = field_bool(doc_get(args, "evictDaemonSetPods"), dropped & 2, err),
        .evicts_system_critical_pods = field_bool(doc_get(args, "evictSystemCriticalPods"), dropped & 4, err),
        .ignores_pvc_pods = field_bool(doc_get(args, "ignorePvcPods"), added & 1, err),
        .ignores_pods_without_pdb = field_bool(doc_get(args, "ignorePodsWithoutPDB"), added & 2, err),
        .ignores_pods_with_resource_claims = added & 4,
        .obeys_no_eviction = field_choice(doc_get(args, "noEvictionPolicy"), 0, NAMES("Preferred", "Mandatory"), err),
        .checks_node_fit = field_bool(doc_get(args, "nodeFit"), false, err),
        .priority_threshold = read_threshold(objects, doc_get(args, "priorityThreshold"), err),
        .min_replicas = field_integer(doc_get(args, "minReplicas"), 0, 0, INT32_MAX, err),
        .min_pod_age_us = field_duration_us(doc_get(args, "minPodAge"), 0, err),
        .labels = selector_read(in, doc_get(args, "labelSelector")),
        .nodes = selector_read_text(in, doc_get(args, "nodeSelector")),
    };
    return arena_copy(&in->catalog->arena, &evictor, sizeof evictor);
}

/* Reads a map of thresholds into `percentages`. Returns a bit for each resource that it names. */
static uint64_t read_percentages(struct read_context *in, const struct doc *map, double *percentages)
{
    uint64_t resources = 0;
    DOC_EACH (entry, field_map(map, in->err)) {
        int resource = catalog_resource(in->catalog, entry->key, entry->where, in->err);
        if (resource == RESOURCE_UNTRACKED) {
            error_unknown(in->err, entry->where, "resource", entry->key,
                          NAMES("cpu", "memory", "pods", "nvidia.com/gpu"));
            continue;
        }
        percentages[resource] = field_number(entry, 0, 0, 100, in->err);
        resources |= bit((size_t)resource);
    }
    return resources;
}

static void read_utilization(struct read_context *in, const struct doc *args, struct where where,
                             struct strategy *strategy)
{
    struct utilization_bounds *bounds = &strategy->utilization;
    struct error *err = in->err;
    bool is_low = strategy->kind == STRATEGY_LOW_UTILIZATION;
    field_strict_map(args,
                     is_low ? KEYS("thresholds", "targetThresholds", "useDeviationThresholds", "numberOfNodes",
                                   "evictableNamespaces", "metricsUtilization", "evictionLimits")
                            : KEYS("thresholds", "numberOfNodes", "evictableNamespaces", "evictionModes"),
                     err);
    bounds->resources = read_percentages(in, doc_get(args, "thresholds"), bounds->low);
    bounds->are_deviations = field_bool(doc_get(args, "useDeviationThresholds"), false, err);
    if (!bounds->resources)
        error_at(err, where, "add them under pluginConfig, as in thresholds: {cpu: 20}", "%s has no thresholds",
                 strategy->name);
    if (is_low && read_percentages(in, doc_get(args, "targetThresholds"), bounds->high) != bounds->resources)
        error_at(err, args ? args->where : where, "name the same resources in both",
                 "thresholds and targetThresholds configured different resources");
    FOR_EACH_BIT (resource, is_low && !bounds->are_deviations ? bounds->resources : 0)
        if (bounds->low[resource] > bounds->high[resource])
            error_at(
                err, args ? args->where : where, "a node is underused below the first, and overused above the second",
                "thresholds' %s percentage is greater than targetThresholds'", in->catalog->resources[resource].name);
    bounds->number_of_nodes = field_integer(doc_get(args, "numberOfNodes"), 0, 0, INT32_MAX, err);
    bounds->max_per_node =
        field_integer(doc_get(field_strict_map(doc_get(args, "evictionLimits"), NAMES("node"), err), "node"), INT64_MAX,
                      0, INT64_MAX, err);
    bounds->only_thresholding_resources =
        read_choices(doc_get(args, "evictionModes"), NAMES("OnlyThresholdingResources"), err);
    const struct doc *metrics =
        field_strict_map(doc_get(args, "metricsUtilization"), NAMES("source", "metricsServer"), err);
    bounds->is_measured = field_choice(doc_get(metrics, "source"), -1, NAMES("KubernetesMetrics"), err) == 0 ||
                          field_bool(doc_get(metrics, "metricsServer"), false, err);
    strategy->excluded_namespaces = read_symbols(
        in, doc_get(field_strict_map(doc_get(args, "evictableNamespaces"), NAMES("exclude"), err), "exclude"));
}

/* `chosen` comes from read_choices, with the hard kind as the first choice and the soft kind as the second. */
static void set_hard_and_soft(unsigned chosen, struct strategy *strategy)
{
    strategy->enforces_hard = chosen & 1;
    strategy->enforces_soft = chosen & 2;
}

/* Returns the states of podsim's pods that one of PodLifeTime's `states` stands for. podsim does not keep the reason
 * why a dumped pod cannot start, so each such reason stands for all of them. */
static unsigned read_state(const struct doc *name, struct error *err)
{
    const char *const *starting = NAMES("ContainerCreating", "PodInitializing");
    const char *const *stuck = NAMES("ImagePullBackOff", "ErrImagePull", "InvalidImageName",
                                     "CreateContainerConfigError", "CreateContainerError");
    const char *text = field_text(name, "", err);
    if (g_strv_contains(starting, text))
        return POD_STATE_STARTING;
    if (g_strv_contains(stuck, text))
        return POD_STATE_CANNOT_START;
    static const unsigned masks[] = {POD_STATE_READY | POD_STATE_CRASHING, POD_STATE_STARTING | POD_STATE_CANNOT_START,
                                     POD_STATE_CRASHING};
    /* No pod on a Ready node is in one of the states after the first three. */
    size_t choice =
        (size_t)field_choice(name, 0,
                             NAMES("Running", "Pending", "CrashLoopBackOff", "Succeeded", "Failed", "Unknown",
                                   "NodeAffinity", "NodeLost", "Shutdown", "UnexpectedAdmissionError"),
                             err);
    return choice < COUNT_OF(masks) ? masks[choice] : 0;
}

static void read_lifetime(struct read_context *in, const struct doc *args, struct where where,
                          struct strategy *strategy)
{
    field_strict_map(args,
                     KEYS("namespaces", "labelSelector", "maxPodLifeTimeSeconds", "states", "includingInitContainers",
                          "includingEphemeralContainers"),
                     in->err);
    if (!doc_get(args, "maxPodLifeTimeSeconds"))
        error_at(in->err, where, "add it under pluginConfig", "PodLifeTime has no maxPodLifeTimeSeconds");
    strategy->max_lifetime_us =
        field_integer(doc_get(args, "maxPodLifeTimeSeconds"), 0, 0, INT32_MAX, in->err) * SECOND_US;
    strategy->states = doc_first(doc_get(args, "states")) ? 0 : POD_STATES_ALL;
    DOC_EACH (state, field_list(doc_get(args, "states"), in->err))
        strategy->states |= read_state(state, in->err);
}

struct strategy strategy_read(struct read_context *in, enum strategy_kind kind, const struct doc *args,
                              struct where where)
{
    struct error *err = in->err;
    const struct doc *namespaces =
        field_strict_map(doc_get(field_map(args, err), "namespaces"), NAMES("include", "exclude"), err);
    struct strategy strategy = {kind,
                                strategy_names[kind],
                                NULL,
                                read_symbols(in, doc_get(namespaces, "include")),
                                read_symbols(in, doc_get(namespaces, "exclude")),
                                selector_read(in, doc_get(args, "labelSelector"))};
    if (namespaces && strategy.included_namespaces.count && strategy.excluded_namespaces.count)
        error_at(err, namespaces->where, "keep one", "only one of include and exclude can be set");
    if (kind == STRATEGY_LOW_UTILIZATION || kind == STRATEGY_HIGH_UTILIZATION) {
        read_utilization(in, args, where, &strategy);
    } else if (kind == STRATEGY_POD_LIFE_TIME) {
        read_lifetime(in, args, where, &strategy);
    } else if (kind == STRATEGY_DUPLICATES) {
        field_strict_map(args, KEYS("namespaces", "excludeOwnerKinds"), err);
        strategy.excluded_owner_kinds = read_symbols(in, doc_get(args, "excludeOwnerKinds"));
    } else if (kind == STRATEGY_TOPOLOGY_SPREAD) {
        field_strict_map(args, KEYS("namespaces", "labelSelector", "constraints", "topologyBalanceNodeFit"), err);
        unsigned chosen = read_choices(doc_get(args, "constraints"), NAMES("DoNotSchedule", "ScheduleAnyway"), err);
        set_hard_and_soft(chosen ? chosen : 1, &strategy);
        strategy.checks_fit = field_bool(doc_get(args, "topologyBalanceNodeFit"), true, err);
    } else if (kind == STRATEGY_NODE_AFFINITY) {
        field_strict_map(args, KEYS("namespaces", "labelSelector", "nodeAffinityType"), err);
        set_hard_and_soft(read_choices(doc_get(args, "nodeAffinityType"),
                                       NAMES("requiredDuringSchedulingIgnoredDuringExecution",
                                             "preferredDuringSchedulingIgnoredDuringExecution"),
                                       err),
                          &strategy);
        strategy.soft_comes_first =
            g_str_has_prefix(field_text(doc_first(doc_get(args, "nodeAffinityType")), "", err), "preferred");
        if (!strategy.enforces_hard && !strategy.enforces_soft)
            error_at(err, where, "add it under pluginConfig", "nodeAffinityType needs to be set");
    } else if (kind == STRATEGY_NODE_TAINTS) {
        field_strict_map(
            args, KEYS("namespaces", "labelSelector", "includePreferNoSchedule", "excludedTaints", "includedTaints"),
            err);
        strategy.enforces_soft = field_bool(doc_get(args, "includePreferNoSchedule"), false, err);
        strategy.included_taints = read_symbols(in, doc_get(args, "includedTaints"));
        strategy.excluded_taints = read_symbols(in, doc_get(args, "excludedTaints"));
        strategy.has_included_taints = doc_get(args, "includedTaints");
        if (strategy.included_taints.count && strategy.excluded_taints.count)
            error_at(err, where, "keep one", "only one of includedTaints and excludedTaints can be set");
    } else {
        field_strict_map(args, KEYS("namespaces", "labelSelector"), err);
    }
    return strategy;
}
