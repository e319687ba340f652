/* Parses requirements, and checks variants against them. */
#include "study/requirement.h"

#include <math.h>

#include "base/clock.h"
#include "text/number.h"
#include "text/time_text.h"

enum metric metric_read(const char *name, struct where where, struct error *err)
{
    const char *names[METRIC_LIMIT + 1] = {0};
    for (size_t metric = 0; metric < metric_count(); metric++)
        names[metric] = metric_info(metric)->name;
    if (metric_named(name) == METRIC_NONE)
        error_unknown(err, where, "metric", name, names);
    return metric_named(name);
}

/* Accepts a number, a percentage if the metric is a share, or a duration if it is a time. */
static double read_bound(char *text, enum metric metric, struct where where, struct error *err)
{
    enum unit unit = metric_info(metric)->unit;
    double bound = 0;
    int64_t duration_us = 0;
    bool in_percent = unit == UNIT_SHARE && g_str_has_suffix(text, "%");
    if (in_percent)
        text[strlen(text) - 1] = '\0';
    if (number_parse_real(text, &bound)) {
        if (unit == UNIT_SHARE && !in_percent && bound > 10)
            error_at(err, where, FORMAT("write %s%% or %g", text, bound / 100),
                     "%s is a share, of which 1 is the whole", metric_info(metric)->name);
        return in_percent ? bound / 100 : bound;
    }
    if (unit != UNIT_SECONDS)
        error_at(err, where, "write a number", "bad limit '%s'", text);
    duration_read(text, "limit", where, &duration_us, err);
    return to_seconds(duration_us);
}

static struct metric_requirement parse_requirement(const struct doc *doc, struct error *err)
{
    g_auto(GStrv) parts = g_regex_split_simple("\\s*([<>]=?)\\s*", doc->text, G_REGEX_RAW, 0);
    struct metric_requirement requirement = {doc->text};
    if (g_strv_length(parts) != 3) {
        error_at(err, doc->where, "write it in quotes, like 'wait_p99_s<=30' or 'cpu_allocation>=60%'",
                 "bad requirement '%s'", doc->text);
        return requirement;
    }
    requirement.metric = metric_read(g_strstrip(parts[0]), doc->where, err);
    requirement.is_upper = *parts[1] == '<';
    requirement.is_strict = !parts[1][1];
    if (!failed(err))
        requirement.bound = read_bound(g_strstrip(parts[2]), requirement.metric, doc->where, err);
    return requirement;
}

requirement_list requirements_parse(struct arena *arena, const struct doc *texts, struct error *err)
{
    struct metric_requirement *requirements = arena_new(arena, struct metric_requirement, doc_count(texts));
    size_t count = 0;
    DOC_EACH (text, texts)
        requirements[count++] = parse_requirement(text, err);
    return (requirement_list){requirements, count};
}

bool requirement_is_harder_with_nodes(const struct metric_requirement *requirement)
{
    enum metric metric = requirement->metric;
    bool is_allocation = metric >= METRIC_CPU_ALLOCATION && metric <= METRIC_GPU_ALLOCATION_FINAL;
    bool rises = (metric >= METRIC_NODES_MEAN && metric <= METRIC_ENERGY) || metric == METRIC_IDLE_SHARE;
    return requirement->is_upper ? rises : is_allocation;
}

void metric_refuse_unknown(enum metric metric, struct error *err)
{
    const char *hint =
        metric == METRIC_ENERGY                       ? "give every pool idleWatts and peakWatts"
        : metric == METRIC_DEMAND_UNSERVED            ? "give a workload a demand, as controllers.NAME.demand"
        : metric_info(metric)->timing != NOT_A_TIMING ? "it needs pods with a duration, of the kind that it names"
        : metric_info(metric)->unit == UNIT_MONEY     ? "give every node a price, as a pool's pricePerHour"
                                                      : "it follows an outage, as in 'podsim capacity survive'";
    error_at(err, (struct where){0}, hint, "%s is unknown in this scenario", metric_info(metric)->name);
}

bool requirement_accepts(const struct metric_requirement *requirement, double value)
{
    return value == requirement->bound ? !requirement->is_strict
           : requirement->is_upper     ? value < requirement->bound
                                       : value > requirement->bound;
}

bool variant_lacks_metric(const struct stored_variant *variant, enum metric metric)
{
    return isnan(variant_mean(variant, metric)) && !variant_is_unbounded(variant, metric);
}

/* A refused pod never exists, so it is in no count of pods. Returns whether the requirement fails once such pods count
 * as waiting for ever. */
static bool fails_by_refusals(const struct metric_requirement *requirement, const struct stored_variant *variant)
{
    enum metric metric = requirement->metric;
    double refused = variant_mean(variant, METRIC_PODS_REFUSED), value = variant_mean(variant, metric);
    if (!(refused > 0) || !requirement->is_upper)
        return false;
    if (metric == METRIC_PODS_NEVER_PLACED || metric == METRIC_PODS_PENDING_FINAL || metric == METRIC_PODS_UNSERVED)
        return !requirement_accepts(requirement, value + refused);
    if (metric == METRIC_PODS_UNSERVED_SHARE)
        return !requirement_accepts(requirement, variant_unserved(variant) /
                                                     (variant_mean(variant, METRIC_PODS_SUBMITTED) + refused));
    return metric_info(metric)->timing != TIMES_RECOVERIES && variant_is_unbounded(variant, metric);
}

enum requirement_obstacle requirement_obstacle_of(const struct metric_requirement *requirement,
                                                  const struct stored_variant *variant)
{
    enum timing timing = metric_info(requirement->metric)->timing;
    double submitted = variant_mean(variant, METRIC_PODS_SUBMITTED);
    if (variant_lacks_policy(variant))
        return OBSTACLE_SILENT_EXTENDER;
    if (fails_by_refusals(requirement, variant))
        return OBSTACLE_REFUSED;
    if (requirement->forbids_unserved && variant_mean(variant, requirement->metric) == 0 &&
        variant_unserved(variant) > 0)
        return OBSTACLE_UNSERVED;
    if (requirement->is_upper && variant_is_unbounded(variant, requirement->metric))
        return timing == TIMES_RECOVERIES ? OBSTACLE_UNRECOVERED : OBSTACLE_UNSERVED;
    if (timing != NOT_A_TIMING && timing != TIMES_RECOVERIES && submitted > 0 &&
        variant_mean(variant, METRIC_PODS_NEVER_PLACED) == submitted)
        return OBSTACLE_NOTHING_PLACED;
    return OBSTACLE_NONE;
}

const char *requirement_obstacle_text(enum requirement_obstacle obstacle, const struct stored_variant *variant,
                                      char *buffer)
{
    const struct stored_run *worst = variant_most_refused(variant);
    if (obstacle == OBSTACLE_REFUSED && worst->refusals.count)
        return format_into(buffer, ERROR_TEXT_BYTES, "the API server refuses %s %s (%s)",
                           worst->refusals.items[0].pods == 1
                               ? "a pod of"
                               : FORMAT("%" G_GINT64_FORMAT " pods of", worst->refusals.items[0].pods),
                           worst->refusals.items[0].workload, worst->refusals.items[0].reason);
    double count =
        obstacle == OBSTACLE_UNSERVED ? variant_unserved(variant) : variant_mean(variant, METRIC_WORKLOADS_UNRECOVERED);
    if (obstacle == OBSTACLE_UNSERVED || obstacle == OBSTACLE_UNRECOVERED)
        return format_into(buffer, ERROR_TEXT_BYTES,
                           obstacle == OBSTACLE_UNSERVED ? "%.10g pod%s unserved, which counts as waiting for ever"
                                                         : "%.10g workload%s not recovered by the end",
                           ceil(10 * count) / 10, count == 1 ? " is" : "s are");
    return obstacle == OBSTACLE_SILENT_EXTENDER ? "an extender never answered, so the result is unknown"
                                                : "no pod was placed, so the result is unknown";
}

bool requirement_is_met(const struct metric_requirement *requirement, const struct stored_variant *variant)
{
    struct interval interval = variant_interval(variant, requirement->metric, ACROSS_SEEDS);
    return requirement_obstacle_of(requirement, variant) == OBSTACLE_NONE &&
           requirement_accepts(requirement, isnan(interval.low)     ? interval.mean
                                            : requirement->is_upper ? interval.high
                                                                    : interval.low);
}

bool requirement_allows_unserved(const struct metric_requirement *requirement)
{
    return requirement->is_upper &&
           (requirement->metric == METRIC_PODS_NEVER_PLACED || requirement->metric == METRIC_PODS_PENDING_FINAL ||
            requirement->metric == METRIC_PODS_UNSERVED || requirement->metric == METRIC_PODS_UNSERVED_SHARE ||
            requirement->metric == METRIC_JOBS_UNSERVED) &&
           requirement->bound > 0;
}

const struct metric_requirement *requirements_first_unmet(requirement_list requirements,
                                                          const struct stored_variant *variant)
{
    FOR_EACH (requirement, requirements)
        if (!requirement_is_met(requirement, variant))
            return requirement;
    return NULL;
}

void requirements_put(struct json *json, requirement_list requirements)
{
    json_begin_list(json, "requirements");
    FOR_EACH (requirement, requirements)
        json_string(json, NULL, requirement->text);
    json_end_list(json);
}

requirement_list requirements_of(struct arena *arena, const struct experiment *experiment)
{
    struct error from_another_version = {0};
    requirement_list requirements =
        requirements_parse(arena, doc_get(experiment->answer, "requirements"), &from_another_version);
    return failed(&from_another_version) ? (requirement_list){0} : requirements;
}
