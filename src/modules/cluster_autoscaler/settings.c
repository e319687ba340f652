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
    INTEGER_KEY("expendablePodsPriorityCutoff", SETTINGS, min_priority, "-10",
                "pods below this priority neither cause a scale-up nor block a scale-down", .min = INT32_MIN,
                .max = INT32_MAX),
    FLAG_KEY("scaleDownEnabled", SETTINGS, scales_down, "true", "whether nodes are removed"),
    NUMBER_KEY("scaleDownUtilizationThreshold", SETTINGS, threshold, "0.5",
               "a node may be removed if less than this share of it is requested", .max = 1),
    DURATION_KEY("scaleDownUnneededTime", SETTINGS, unneeded_us, "10m",
                 "how long a Ready node must be unneeded before it is removed"),
    DURATION_KEY("scaleDownUnreadyTime", SETTINGS, unready_us, "20m",
                 "how long a failed node must be unneeded before it is removed"),
    DURATION_KEY("scaleDownDelayAfterAdd", SETTINGS, after_add_us, "10m",
                 "how long scale-downs pause after a scale-up"),
    DURATION_KEY("scaleDownDelayAfterDelete", SETTINGS, after_delete_us, "0",
                 "how long scale-downs pause after a scale-down"),
    DURATION_KEY("scaleDownDelayAfterFailure", SETTINGS, after_failure_us, "3m",
                 "how long scale-downs pause after a failed scale-down"),
    INTEGER_KEY("maxScaleDownParallelism", SETTINGS, max_removals, "10", "the most nodes that are removed at once",
                .min = 1, .max = NODE_LIMIT),
    INTEGER_KEY("maxDrainParallelism", SETTINGS, max_drains, "1",
                "the most of the nodes being removed that may need a drain", .min = 1, .max = NODE_LIMIT),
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
                priorities[i] = matches(pattern, fleet->pools.items[i].name, in->err) ? MAX(priorities[i], priority)
                                                                                      : priorities[i];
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
    struct node_autoscaling *shared = &loading->scenario->node_autoscaling;
    *shared = (struct node_autoscaling){false, (int32_t)rules->min_priority, (size_t)rules->max_nodes,
                                        rules->new_pod_delay_us + 2 * rules->scan_us};
    FOR_EACH (pool, fleet->pools)
        shared->is_on |= pool->is_autoscaled;
    if (setting && !shared->is_on && pools_may_autoscale(loading->document, in->err))
        warnings_add(in->warnings,
                     "the autoscaler has no pool to scale; give one a max, as in --set cluster.pools.%s.max=100",
                     fleet->pools.count ? fleet->pools.items[0].name : "NAME");
}
