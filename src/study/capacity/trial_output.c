/* Describes the trials behind a capacity answer, as JSON and as sentences. */
#include "study/capacity/planner.h"

#include <math.h>

#include "model/quantity.h"
#include "sim/explain.h"
#include "study/capacity/pool_costs.h"
#include "study/statistics.h"
#include "text/json_writer.h"
#include "text/time_text.h"

double trial_pools_cost(const struct planner *planner, const struct trial *trial)
{
    double cost = 0;
    FOR_EACH (pool, planner->pools)
        cost += pool_cost_per_hour(trial->variant->scenario, (*pool)->name);
    return cost;
}

void planner_put_sizes(const struct planner *planner, struct json *json, const struct trial *trial)
{
    size_t total = 0;
    json_begin_map(json, "pools");
    for (size_t i = 0; i < planner->pools.count; i++) {
        json_integer(json, planner->pools.items[i]->name, (int64_t)trial->sizes.of[i]);
        total += trial->sizes.of[i];
    }
    json_end_map(json);
    json_integer(json, "nodes", (int64_t)total);
    json_number(json, "pools_cost_per_hour", trial_pools_cost(planner, trial));
}

static void put_metric(struct json *json, const struct stored_variant *measured, enum metric metric)
{
    json_begin_map(json, metric_info(metric)->name);
    interval_put(json, variant_interval(measured, metric, ACROSS_SEEDS));
    if (variant_is_lower_bound(measured, metric))
        json_bool(json, "lower_bound", true);
    json_end_map(json);
}

static void put_metrics(const struct planner *planner, struct json *json, const struct trial *trial)
{
    bool is_listed[METRIC_LIMIT] = {0}, has_unserved = false, has_refused = false;
    json_begin_map(json, "metrics");
    FOR_EACH (requirement, planner->requirements) {
        if (!is_listed[requirement->metric])
            put_metric(json, &trial->variant->measured, requirement->metric);
        is_listed[requirement->metric] = true;
    }
    FOR_EACH (other, planner->trials) {
        const struct stored_variant *measured = &(*other)->variant->measured;
        double refused = variant_mean(measured, METRIC_PODS_REFUSED),
               shown = is_listed[METRIC_PODS_NEVER_PLACED] ? variant_mean(measured, METRIC_PODS_NEVER_PLACED) : 0;
        has_unserved |= variant_unserved(measured) > refused + shown + 1e-9;
        has_refused |= refused > 0;
    }
    if (has_refused && !is_listed[METRIC_PODS_REFUSED])
        put_metric(json, &trial->variant->measured, METRIC_PODS_REFUSED);
    if (has_unserved && !is_listed[METRIC_PODS_UNSERVED])
        put_metric(json, &trial->variant->measured, METRIC_PODS_UNSERVED);
    json_end_map(json);
}

void planner_put_trials(const struct planner *planner, struct json *json)
{
    json_begin_list(json, "probes");
    FOR_EACH (item, planner->trials) {
        const struct trial *trial = *item;
        json_begin_map(json, NULL);
        json_string(json, "variant", trial->variant->name);
        if (planner->pools.count)
            planner_put_sizes(planner, json, trial);
        json_number(json, "load", trial->load);
        json_number(json, "cost_per_hour", variant_mean(&trial->variant->measured, METRIC_COST_PER_HOUR));
        json_bool(json, "met", trial->is_met);
        json_string(json, "unmet", trial->unmet ? trial->unmet->text : trial->fatal ? trial->fatal->name : NULL);
        json_number(json, "pods_short",
                    trial->fatal          ? trial->fatal->pods_short_of_resources + trial->fatal->pods_late
                    : trial->losses.count ? 0
                                          : NAN);
        put_metrics(planner, json, trial);
        json_begin_list(json, "run_ids");
        FOR_EACH (run, trial->variant->measured.runs)
            json_integer(json, NULL, run->id);
        json_end_list(json);
        json_end_map(json);
    }
    json_end_list(json);
}

const char *trial_failure(struct planner *planner, const struct trial *trial)
{
    struct arena *arena = &planner->runner->arena;
    const char *text = "";
    if (trial->unmet && (!trial->fatal || trial->is_enough)) {
        enum requirement_obstacle obstacle = requirement_obstacle_of(trial->unmet, &trial->variant->measured);
        if (obstacle != OBSTACLE_NONE)
            return arena_format(arena, "%s is not met: %s", trial->unmet->text,
                                OBSTACLE_TEXT(obstacle, &trial->variant->measured));
        struct interval interval = variant_interval(&trial->variant->measured, trial->unmet->metric, ACROSS_SEEDS);
        double end = trial->unmet->is_upper ? interval.high : interval.low;
        return arena_format(arena, "%s is not met: it is %.4g%s%s", trial->unmet->text, interval.mean,
                            metric_info(trial->unmet->metric)->unit == UNIT_SECONDS ? " s" : "",
                            requirement_accepts(trial->unmet, interval.mean)
                                ? FORMAT(", with an interval that reaches %.4g", end)
                                : "");
    }
    EACH_ROW (row, planner->runner->run_pool.store,
              "SELECT workload, missing, reason FROM shortfalls WHERE run_id = ? AND cause != 'stuck' ORDER BY cause = "
              "'time', missing DESC LIMIT 1",
              "i", trial->fatal->worst_run)
        text = arena_format(arena, "%safter the loss of %s, %s lacks %s of its pods (%s)",
                            planner->plan.within_us == TIME_NEVER
                                ? ""
                                : FORMAT("%s ", duration_format(to_seconds(planner->plan.within_us)).text),
                            trial->fatal->name, row_text(row, 0), row_text(row, 1), row_text(row, 2));
    return text;
}

const char *trial_diagnosis(struct planner *planner, const struct trial *trial)
{
    FOR_EACH (run, trial->variant->measured.runs) {
        struct explanation *pod = run->metrics.values[METRIC_PODS_NEVER_PLACED] > 0
                                      ? explain_after_never_placed(trial->variant->scenario, (uint64_t)run->seed)
                                      : NULL;
        if (!pod)
            continue;

        const char *text = arena_format(
            &planner->runner->arena, "The pod %s, which asks for %s CPU, %s memory%s, is never placed: %.*s%s%s",
            pod->pod, quantity_format(pod->requests.cpu.amount, RESOURCE_CPU).text,
            quantity_format(pod->requests.memory.amount, RESOURCE_MEMORY).text,
            pod_requests_gpus(&pod->requests)
                ? FORMAT(" and %s GPU", quantity_format(pod_requests_gpus(&pod->requests), RESOURCE_GPU).text)
                : "",
            (int)(strlen(pod->message) - pod->post_filter_length), pod->message, pod->autoscaler ? " " : "",
            pod->autoscaler ? pod->autoscaler : "");
        explanation_destroy(pod);
        return text;
    }
    return "";
}
