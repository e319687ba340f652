#include "scenario/autoscaling.h"

#include <math.h>

#include "text/field.h"
#include "text/number.h"

bool autoscaling_is_allowed(const struct doc *setting, struct error *err)
{
    return field_bool(setting && setting->kind == DOC_MAP ? doc_get(setting, "enabled") : setting, true, err);
}

static bool matches(const struct doc *pattern, const char *name, struct error *err)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GRegex) regex = g_regex_new(field_text(pattern, "", err), 0, 0, &problem);
    if (!regex)
        return error_at(err, pattern->where, "write a regular expression, such as spot-.*", "%s", problem->message);
    return g_regex_match(regex, name, 0, NULL);
}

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
        if (expander == EXPANDER_PRICE && pool->is_autoscaled && isnan(fleet_price_of(fleet, pool->patterns.items[0])))
            error_at(in->err, where, FORMAT("set cluster.pools.%s.pricePerHour", pool->name),
                     "the price expander needs a price for the pool %s", pool->name);
}

static void read_expanders(struct read_context *in, const struct doc *setting, const struct fleet *fleet,
                           struct autoscaling *rules)
{
    const struct doc *value = doc_get(setting, "expander");
    g_autoptr(GString) names =
        g_string_new(value && value->kind == DOC_LIST ? "" : field_text(value, "least-waste", in->err));
    DOC_EACH (name, value)
        g_string_append_printf(names, "%s%s", names->len ? "," : "", field_text(name, "", in->err));
    g_auto(GStrv) parts = g_strsplit(names->str, ",", -1);
    VEC(enum expander) expanders = {0};
    for (char **part = parts; *part; part++) {
        struct doc name = {DOC_SCALAR, .key = "expander", .text = g_strstrip(*part),
                           .where = value ? value->where : (struct where){0}};
        vec_push(
            &expanders,
            (enum expander)field_choice(
                &name, 0, NAMES("least-waste", "most-pods", "least-nodes", "random", "priority", "price"), in->err));
        if (value)
            check_expander(in, setting, vec_last(&expanders), fleet);
    }
    arena_keep(&in->catalog->arena, &rules->expanders, &expanders);
}

struct autoscaling autoscaling_read(struct read_context *in, const struct doc *setting, const struct fleet *fleet)
{
    struct error *err = in->err;
    const struct doc *map = setting && setting->kind == DOC_MAP ? setting : NULL;
    field_strict_map(map,
                     NAMES("enabled", "expander", "priorities", "scanInterval", "newPodScaleUpDelay", "maxNodesTotal",
                           "expendablePodsPriorityCutoff", "scaleDownEnabled", "scaleDownUtilizationThreshold",
                           "scaleDownUnneededTime", "scaleDownUnreadyTime", "scaleDownDelayAfterAdd",
                           "scaleDownDelayAfterDelete", "scaleDownDelayAfterFailure", "maxScaleDownParallelism",
                           "maxDrainParallelism"),
                     err);
    struct autoscaling rules = {
        .scales_down = field_bool(doc_get(map, "scaleDownEnabled"), true, err),
        .priorities = read_priorities(in, doc_get(map, "priorities"), fleet),
        .most_nodes = (size_t)field_integer(doc_get(map, "maxNodesTotal"), 0, 0, NODE_LIMIT, err),
        .least_priority =
            (int32_t)field_integer(doc_get(map, "expendablePodsPriorityCutoff"), -10, INT32_MIN, INT32_MAX, err),
        .threshold = field_number(doc_get(map, "scaleDownUtilizationThreshold"), 0.5, 0, 1, err),
        .scan_us = field_duration_us(doc_get(map, "scanInterval"), 10 * SECOND_US, err),
        .new_pod_delay_us = field_duration_us(doc_get(map, "newPodScaleUpDelay"), 0, err),
        .unneeded_us = field_duration_us(doc_get(map, "scaleDownUnneededTime"), 10 * MINUTE_US, err),
        .unready_us = field_duration_us(doc_get(map, "scaleDownUnreadyTime"), 20 * MINUTE_US, err),
        .after_add_us = field_duration_us(doc_get(map, "scaleDownDelayAfterAdd"), 10 * MINUTE_US, err),
        .after_delete_us = field_duration_us(doc_get(map, "scaleDownDelayAfterDelete"), 0, err),
        .after_failure_us = field_duration_us(doc_get(map, "scaleDownDelayAfterFailure"), 3 * MINUTE_US, err),
        .most_removals = (size_t)field_integer(doc_get(map, "maxScaleDownParallelism"), 10, 1, NODE_LIMIT, err),
        .most_drains = (size_t)field_integer(doc_get(map, "maxDrainParallelism"), 1, 1, NODE_LIMIT, err),
    };
    rules.most_nodes = rules.most_nodes ? rules.most_nodes : NODE_LIMIT;
    if (rules.scan_us < SECOND_US)
        error_at(err, doc_get(map, "scanInterval")->where, "the usual value is 10s",
                 "scanInterval is below the limit of 1 s");
    read_expanders(in, map, fleet, &rules);
    FOR_EACH (pool, fleet->pools)
        rules.is_on |= pool->is_autoscaled;
    if (setting && !rules.is_on && autoscaling_is_allowed(setting, err))
        warnings_add(in->warnings,
                     "the autoscaler has no pool to scale; give one a max, as in --set cluster.pools.%s.max=100",
                     fleet->pools.count ? fleet->pools.items[0].name : "NAME");
    return rules;
}
