/* Reads the scenario's `autoscaler`. Its keys are the real program's flags, in camelCase. */
#include "modules/cluster_autoscaler/settings.h"

#include <math.h>

#include "readers/pool_settings.h"
#include "text/number.h"

#define SETTINGS struct autoscaler_settings

static const struct key keys[] = {
    INCLUDE_KEYS(autoscaling_switch_keys),
    /* Several expanders may be joined by commas, so this is no KEY_CHOICE. They are in the order of enum expander. */
    {"expander", KEY_STRING, "least-waste",
     "[how the pool to grow is chosen](autoscaling.md#expanders). In a list, each breaks the ties of the one before",
     .choices = NAMES("least-waste", "most-pods", "least-nodes", "random", "priority", "price"),
     .items = EACH_IS(KEY_STRING)},
    {"priorities", KEY_MAP, NULL, "for the `priority` expander, maps each priority to patterns for pool names",
     .entries = EACH_IS(KEY_LIST, .items = EACH_IS(KEY_TEXT))},
    DURATION_KEY("scanInterval", SETTINGS, scan_us, "10s", "the time between scans of the cluster", .min = 1),
    DURATION_KEY("newPodScaleUpDelay", SETTINGS, new_pod_delay_us, "0", "pods younger than this cause no scale-up"),
    INTEGER_KEY("maxNodesTotal", SETTINGS, max_nodes, "0", "the most nodes in the cluster; 0 sets no limit",
                .max = NODE_LIMIT),
    {"coresTotal", KEY_STRING, NULL, "`MIN:MAX`, the cores that all nodes together may have", .otherwise = "no limit"},
    {"memoryTotal", KEY_STRING, NULL, "`MIN:MAX`, the same for memory, in GiB", .otherwise = "no limit"},
    INTEGER_KEY("maxNodesPerScaleup", SETTINGS, max_per_scale_up, "1000",
                "the most nodes that one scan adds; 0 sets no limit", .max = NODE_LIMIT),
    FLAG_KEY("enforceNodeGroupMinSize", SETTINGS, enforces_min_size, "false",
             "whether a pool below its `min` grows though no pod waits"),
    FLAG_KEY("scaleUpFromZero", SETTINGS, scales_from_zero, "true", "whether a cluster without a Ready node grows"),
    FLAG_KEY("balanceSimilarNodeGroups", SETTINGS, balances, "false",
             "whether [similar pools](autoscaling.md#balancing-similar-pools) share a scale-up"),
    {"balancingIgnoreLabel", KEY_TEXT, NULL, "further labels in which similar pools may differ",
     .items = EACH_IS(KEY_TEXT)},
    {"balancingLabel", KEY_TEXT, NULL,
     "if given, pools are similar when they agree in these labels, whatever else differs", .items = EACH_IS(KEY_TEXT)},
    NUMBER_KEY("memoryDifferenceRatio", SETTINGS, memory_ratio, "0.015",
               "how far similar pools may differ in memory capacity", .max = 1),
    NUMBER_KEY("maxAllocatableDifferenceRatio", SETTINGS, allocatable_ratio, "0.05",
               "how far they may differ in an allocatable resource", .max = 1),
    NUMBER_KEY("maxFreeDifferenceRatio", SETTINGS, free_ratio, "0.05",
               "how far they may differ in what a new node has free", .max = 1),
    INTEGER_KEY("okTotalUnreadyCount", SETTINGS, ok_unready, "3",
                "so many nodes may be not Ready in a [healthy](autoscaling.md#health) pool or cluster",
                .max = NODE_LIMIT),
    NUMBER_KEY("maxTotalUnreadyPercentage", SETTINGS, max_unready_percent, "45",
               "or this percentage of them, if that is more", .max = 100),
    INTEGER_KEY("expendablePodsPriorityCutoff", SETTINGS, min_priority, "-10",
                "pods below this priority neither cause a scale-up nor block a scale-down", .min = INT32_MIN,
                .max = INT32_MAX),
    FLAG_KEY("scaleDownEnabled", SETTINGS, scales_down, "true", "whether nodes are removed"),
    NUMBER_KEY("scaleDownUtilizationThreshold", SETTINGS, threshold, "0.5",
               "a node may be removed if at most this share of it is requested", .max = 1),
    NUMBER_KEY("scaleDownGpuUtilizationThreshold", SETTINGS, gpu_threshold, "0.5",
               "the same for a node with GPUs, of which only the GPUs count", .max = 1),
    FLAG_KEY("ignoreDaemonsetsUtilization", SETTINGS, ignores_daemon_sets, "false",
             "whether DaemonSets' requests are taken off a node's load and its size"),
    FLAG_KEY("ignoreMirrorPodsUtilization", SETTINGS, ignores_mirror_pods, "false", "the same for static pods"),
    FLAG_KEY("skipNodesWithSystemPods", SETTINGS, skips_system_pods, "true",
             "whether a young pod in `kube-system` without a PDB keeps its node"),
    DURATION_KEY("blockingSystemPodDistruptionTimeout", SETTINGS, system_pod_timeout_us, "1h",
                 "how long such a pod is young. The spelling is upstream's"),
    FLAG_KEY("skipNodesWithLocalStorage", SETTINGS, skips_local_storage, "true",
             "whether a pod with local storage keeps its node"),
    FLAG_KEY("skipNodesWithCustomControllerPods", SETTINGS, skips_custom_controllers, "true",
             "whether a pod whose controller is of a custom kind keeps its node"),
    INTEGER_KEY("minReplicaCount", SETTINGS, min_replicas, "0",
                "a pod of a ReplicaSet with fewer replicas keeps its node", .max = INT32_MAX),
    DURATION_KEY("unremovableNodeRecheckTimeout", SETTINGS, recheck_us, "5m",
                 "the time until a node that could not be removed is tried again"),
    DURATION_KEY("scaleDownUnneededTime", SETTINGS, unneeded_us, "10m",
                 "how long a Ready node must be unneeded before it is removed"),
    FLAG_KEY("scaleDownUnreadyEnabled", SETTINGS, removes_unready, "true", "whether failed nodes are removed"),
    DURATION_KEY("scaleDownUnreadyTime", SETTINGS, unready_us, "20m",
                 "how long a failed node must be unneeded before it is removed"),
    DURATION_KEY("scaleDownDelayAfterAdd", SETTINGS, after_add_us, "10m",
                 "how long scale-downs pause after a scale-up"),
    DURATION_KEY("scaleDownDelayAfterDelete", SETTINGS, after_delete_us, "0",
                 "how long scale-downs pause after a scale-down"),
    {"scaleDownDelayAfterFailure", KEY_DURATION, "3m",
     "has no effect: it follows a failed call to the cloud or the API server, and not a failed drain"},
    FLAG_KEY("scaleDownDelayTypeLocal", SETTINGS, delays_are_local, "false",
             "whether those pauses hold only in the pool that was scaled"),
    INTEGER_KEY("maxScaleDownParallelism", SETTINGS, max_removals, "10", "the most nodes that are removed at once",
                .min = 1, .max = NODE_LIMIT),
    INTEGER_KEY("maxDrainParallelism", SETTINGS, max_drains, "1",
                "the most of the nodes being removed that may need a drain", .min = 1, .max = NODE_LIMIT),
    INTEGER_KEY("maxBulkSoftTaintCount", SETTINGS, max_soft_taints, "10",
                "the most `PreferNoSchedule` taints that one scan adds or takes off", .max = NODE_LIMIT),
    DURATION_KEY("nodeDeleteDelayAfterTaint", SETTINGS, after_taint_us, "5s",
                 "the time from a node's cordon until its drain"),
    DURATION_KEY("maxPodEvictionTime", SETTINGS, max_eviction_us, "2m",
                 "how long a PDB may refuse an eviction before the drain fails"),
    INTEGER_KEY("maxGracefulTerminationSec", SETTINGS, max_grace_s, "600",
                "the longest grace period in a drain, in seconds", .max = INT32_MAX),
    {0},
};

/* This is a MAP_KEY that also takes a flag, which stands for its `enabled`. */
const struct key autoscaler_keys[] = {
    {"autoscaler", KEY_FLAG, NULL,
     "the settings of [Cluster Autoscaler](autoscaling.md), for pools with a `max`. `false` turns it off", .keys = keys,
     .is_stored = true},
    {0},
};

static bool matches(const struct doc *pattern, const char *name, struct error *err)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GRegex) regex = g_regex_new(field_text(pattern, "", err), 0, 0, &problem);
    if (!regex)
        return error_at(err, pattern->where, "write a regular expression, such as spot-.*", "%s", problem->message);
    return g_regex_match(regex, name, 0, NULL);
}

/* Returns each pool's priority, which is the highest with a pattern that matches the pool's name. */
static const int64_t *read_priorities(struct read_context *in, const struct doc *map, const struct fleet *fleet)
{
    int64_t *priorities = arena_new(&in->catalog->arena, int64_t, fleet->pools.count);
    for (size_t i = 0; i < fleet->pools.count; i++) {
        priorities[i] = INT64_MIN;
        DOC_EACH (level, field_strict_map(map, NULL, in->err)) {
            int64_t priority = 0;
            if (!number_parse_integer(level->key, &priority))
                error_at(in->err, level->where, "map numbers to lists of patterns, as in {10: [spot-.*], 1: [.*]}",
                         "bad priority '%s'", level->key);
            DOC_EACH (pattern, field_list(level, in->err))
                if (matches(pattern, fleet->pools.items[i].name, in->err))
                    priorities[i] = MAX(priorities[i], priority);
        }
    }
    return priorities;
}

static void check_expander(struct read_context *in, const struct doc *setting, enum expander expander,
                           const struct fleet *fleet)
{
    struct where where = doc_get(setting, "expander")->where;
    if (expander == EXPANDER_PRIORITY && !doc_first(doc_get(setting, "priorities")))
        error_at(in->err, where, "add autoscaler.priorities, such as {10: [spot-.*], 1: [.*]}",
                 "the priority expander has no priorities");
    FOR_EACH (pool, fleet->pools)
        if (expander == EXPANDER_PRICE && pool->is_autoscaled &&
            isnan(fleet_price_of(fleet, pool->node_templates.items[0])))
            error_at(in->err, where, FORMAT("set cluster.pools.%s.pricePerHour", pool->name),
                     "the price expander needs a price for the pool %s", pool->name);
}

static void read_expanders(struct read_context *in, const struct doc *setting, const struct fleet *fleet,
                           struct autoscaler_settings *rules)
{
    const struct key *key = key_find(keys, "expander");
    const struct doc *value = doc_get(setting, key->name);
    g_autoptr(GString) names =
        g_string_new(value && value->kind == DOC_LIST ? "" : field_text(value, key->fallback, in->err));
    DOC_EACH (name, value)
        g_string_append_printf(names, "%s%s", names->len ? "," : "", field_text(name, "", in->err));
    g_auto(GStrv) parts = g_strsplit(names->str, ",", -1);
    VEC(enum expander) expanders = {0};
    for (char **part = parts; *part; part++) {
        struct doc name = {DOC_SCALAR, .key = key->name, .text = g_strstrip(*part),
                           .where = value ? value->where : (struct where){0}};
        vec_push(&expanders, (enum expander)key_read_choice(key, &name, 0, in->err));
        if (value)
            check_expander(in, setting, vec_last(&expanders), fleet);
    }
    arena_keep(&in->catalog->arena, &rules->expanders, &expanders);
}

static struct total_range read_range(const struct doc *value, struct error *err)
{
    g_auto(GStrv) parts = g_strsplit(field_text(value, "0:0", err), ":", -1);
    struct total_range range = {0};
    if (value && (g_strv_length(parts) != 2 || !number_parse_integer(parts[0], &range.min) ||
                  !number_parse_integer(parts[1], &range.max) || range.min < 0 || range.max < range.min ||
                  range.max > INT32_MAX))
        error_at(err, value->where, "write two whole numbers as MIN:MAX, such as \"0:320\"", "bad %s '%s'", value->key,
                 doc_text_at(value, ""));
    return range;
}

/* The value is one label or a list of them. */
static symbol_list read_labels(struct read_context *in, const struct doc *value)
{
    if (!value || value->kind == DOC_LIST)
        return read_symbols(in, value);
    symbol label = read_symbol(in, value);
    return (symbol_list){arena_copy(&in->catalog->arena, (const void *)&label, sizeof label), 1};
}

/* Reads the keys that are not stored by their rows, and need nothing but their own values. */
static void read_ranges_and_delay(const struct doc *map, struct autoscaler_settings *rules, struct error *err)
{
    rules->cores_total = read_range(doc_get(map, "coresTotal"), err);
    rules->memory_total = read_range(doc_get(map, "memoryTotal"), err);
    field_duration_us(doc_get(map, "scaleDownDelayAfterFailure"), 0, err);
}

bool autoscaler_value_is_valid(const struct key *key, const char *text)
{
    struct doc value = {DOC_SCALAR, .key = key->name, .text = text}, map = {DOC_MAP, .first = &value, .last = &value};
    struct autoscaler_settings rules = {0};
    struct error err = {0};
    keys_read(keys, &map, &rules, &err);
    read_ranges_and_delay(&map, &rules, &err);
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    for (char **name = names; key->choices && *name; name++)
        if (!g_strv_contains(key->choices, *name))
            return false;
    return *text && !failed(&err);
}

void autoscaler_read_settings(const struct module_loading *loading, void *settings)
{
    struct autoscaler_settings *rules = settings;
    struct read_context *in = loading->in;
    const struct fleet *fleet = loading->scenario->fleet;
    const struct doc *setting = doc_get(loading->document, "autoscaler");
    const struct doc *map = setting && setting->kind == DOC_MAP ? setting : NULL;
    rules->priorities = read_priorities(in, doc_get(map, "priorities"), fleet);
    rules->max_nodes = rules->max_nodes ? rules->max_nodes : NODE_LIMIT;
    read_expanders(in, map, fleet, rules);
    read_ranges_and_delay(map, rules, in->err);
    rules->balancing_labels = read_labels(in, doc_get(map, "balancingLabel"));
    rules->ignored_labels = read_labels(in, doc_get(map, "balancingIgnoreLabel"));
    struct node_autoscaling *shared = &loading->scenario->node_autoscaling;
    *shared = (struct node_autoscaling){false, (int32_t)rules->min_priority, (size_t)rules->max_nodes,
                                        rules->new_pod_delay_us + 2 * rules->scan_us};
    FOR_EACH (pool, fleet->pools) {
        shared->is_on |= pool->is_autoscaled;
        if (pool->is_autoscaled && pool->count < pool->min_nodes && !rules->enforces_min_size)
            warnings_add(in->warnings,
                         "the pool %s starts below its min of %zu, and grows only for pending pods; give it a count, "
                         "or set autoscaler.enforceNodeGroupMinSize=true",
                         pool->name, pool->min_nodes);
    }
    if (setting && !shared->is_on && pools_may_autoscale(loading->document, in->err))
        warnings_add(in->warnings,
                     "the autoscaler has no pool to scale; give one a max, as in --set cluster.pools.%s.max=100",
                     fleet->pools.count ? fleet->pools.items[0].name : "NAME");
}
