/* The decisions of one HorizontalPodAutoscaler: its stabilisation windows, its scaling policies and its bounds. Mirrors
 * pkg/controller/podautoscaler/horizontal.go, reconcileAutoscaler. */
#include "modules/pod_autoscaler/scaler.h"

#include <math.h>

#include "modules/pod_autoscaler/observed_demand.h"
#include "modules/workloads/workloads.h"

/* The stabilisation window for scaling down, for an autoscaler that has no `behavior`. */
#define DEFAULT_STABILIZATION_US (300 * SECOND_US)

static const struct logged_event_type logged_replicas = {"replicas"};

static void remember(const struct scaler *scaler, dated_counts *counts, int64_t count)
{
    int64_t now_us = world_now_us(scaler->controller->world);
    while (counts->count && counts->items[0].time_us <= now_us - scaler->memory_us)
        vec_erase(counts, 0);
    vec_push(counts, (struct dated_count){now_us, count});
}

/* Returns the highest recommendation in the window, or the lowest if `sign` is -1. The latest one always counts. */
static int64_t extreme_recommendation(const struct scaler *scaler, int64_t window_us, int sign)
{
    struct dated_count present = vec_last(&scaler->recommendations);
    FOR_EACH (recommendation, scaler->recommendations)
        if (recommendation->time_us > present.time_us - window_us &&
            sign * recommendation->count > sign * present.count)
            present.count = recommendation->count;
    return present.count;
}

/* Returns how far the scaling policies let the replicas go: up if `sign` is 1, and down if it is -1. */
static int64_t policy_limit(const struct scaler *scaler, const struct scaling_rules *rules, int sign)
{
    int64_t replicas = scaler->controller->replicas, chosen = replicas;
    for (size_t i = 0; rules->choice != SELECT_POLICY_DISABLED && i < rules->policies.count; i++) {
        const struct scaling_policy *policy = &rules->policies.items[i];
        int64_t start = replicas;
        FOR_EACH (change, scaler->changes)
            start -= change->time_us > world_now_us(scaler->controller->world) - policy->period_us ? change->count : 0;
        double scaled = (double)start * (1 + sign * (double)policy->value / 100);
        int64_t limit =
            !policy->is_percent ? start + (int64_t)sign * policy->value : (int64_t)(sign > 0 ? ceil(scaled) : scaled);
        if (!i || (sign * limit > sign * chosen) == (rules->choice == SELECT_POLICY_MAX))
            chosen = limit;
    }
    return sign * chosen > sign * replicas ? chosen : replicas;
}

/* Applies the stabilisation windows and the scaling policies to the latest recommendation. Mirrors
 * normalizeDesiredReplicas and normalizeDesiredReplicasWithBehaviors. */
static int64_t normalized_replicas(const struct scaler *scaler)
{
    const struct pod_autoscaler *spec = scaler->spec;
    int64_t replicas = scaler->controller->replicas;
    if (!spec->has_behavior)
        return MIN(extreme_recommendation(scaler, DEFAULT_STABILIZATION_US, 1), MAX(2 * replicas, 4));
    int64_t lowest = extreme_recommendation(scaler, spec->up.window_us, -1),
            highest = extreme_recommendation(scaler, spec->down.window_us, 1);
    int64_t max_replicas = policy_limit(scaler, &spec->up, 1), min_replicas = policy_limit(scaler, &spec->down, -1),
            wanted = MIN(MAX(replicas, lowest), highest);
    return CLAMP(wanted, min_replicas, max_replicas);
}

/* Returns the workload's total for the metric with this index, or NaN. */
static double demand_now(const struct scaler *scaler, size_t index)
{
    const struct controller *controller = scaler->controller;
    const struct scaling_metric *metric = &scaler->spec->metrics.items[index];
    const struct demand_curve *curve = scaler->metrics[index].curve;
    if (curve)
        return demand_curve_at(curve, &scaler->metrics[index].cursor, world_now_us(controller->world), scaler->load);
    return scaler->load * observed_demand_of(controller->spec, metric) /
           (metric->kind == TARGET_VALUE ? (double)MAX(controller->counts.available, 1) : 1);
}

/* Records a recommendation, and returns the metric that asks for the most replicas. Returns NULL if no metric works,
 * or if one fails and the others would scale down. Mirrors computeReplicasForMetrics. */
static const struct scaling_metric *recommend(struct scaler *scaler)
{
    const struct controller *controller = scaler->controller;
    const struct scaling_metric *leader = NULL;
    int64_t max_replicas = NO_RECOMMENDATION;
    bool has_failure = false;
    for (size_t i = 0; i < scaler->spec->metrics.count; i++) {
        const struct scaling_metric *metric = &scaler->spec->metrics.items[i];
        double total = demand_now(scaler, i);
        int64_t recommended =
            total >= 0 ? replicas_recommended(controller, metric, &scaler->metrics[i].pods, total) : NO_RECOMMENDATION;
        has_failure |= recommended == NO_RECOMMENDATION;
        leader = recommended > max_replicas ? metric : leader;
        max_replicas = MAX(max_replicas, recommended);
    }
    if (!leader || (has_failure && max_replicas < controller->replicas))
        return NULL;
    scaler->recommendations.count -= vec_last(&scaler->recommendations).count == max_replicas;
    remember(scaler, &scaler->recommendations, max_replicas);
    return leader;
}

static void set_replicas(struct scaler *scaler, int64_t wanted, const char *why)
{
    struct controller *controller = scaler->controller;
    struct world *world = controller->world;
    int64_t replicas = CLAMP(wanted, scaler->spec->min_replicas, scaler->max_replicas);
    if (wanted > replicas && controller_has_demand(controller->spec))
        scaler->capped_us = MIN(scaler->capped_us, world_now_us(world));
    if (replicas == controller->replicas)
        return;
    remember(scaler, &scaler->changes, replicas - controller->replicas);
    world_log(world,
              (struct logged_event){&logged_replicas, controller->spec->workload, controller->replicas, replicas, why});
    scaler->last_change_us = world_now_us(world);
    world_note_progress(world);
    controller_scale(controller, replicas);
}

/* Whether to sync again at this time. Without a window, or after an event that ends the window, the autoscaler stops
 * once it has changed nothing for long enough, or is in an endless loop. */
static bool goes_on(struct scaler *scaler, int64_t time_us)
{
    const struct scenario *scenario = world_scenario(scaler->controller->world);
    int64_t end_us = scenario_sources_end_us(scenario);
    if (time_us <= end_us) {
        progress_note(&scaler->input, scaler->last_change_us = time_us);
        return true;
    }
    if (end_us && (scenario->until_us != TIME_NEVER || scenario->last_planned_us != end_us))
        return false;
    /* The pods that it has asked for may still be starting, or waiting for a node. */
    int64_t calm_us = scaler->memory_us + scaler->controller->spec->startup_us + DEFAULT_STABILIZATION_US;
    return controller_has_demand(scaler->controller->spec) && time_us <= scaler->last_change_us + calm_us &&
           !loop_is_endless(&(struct loop_guard){0}, &scaler->input, LOOP_OF_POD_SCALING, time_us);
}

static void group_pods(struct scaler *scaler)
{
    scaler->changes_seen = scaler->controller->changes;
    scaler->grouped_until_us = TIME_NEVER;
    for (size_t i = 0; i < scaler->spec->metrics.count; i++) {
        scaler->metrics[i].pods = pods_grouped(scaler->controller, &scaler->spec->metrics.items[i]);
        scaler->grouped_until_us = MIN(scaler->grouped_until_us, scaler->metrics[i].pods.holds_until_us);
    }
}

/* Lowers `until_us` to when the first of the counts next leaves a window of this length. */
static void note_expiry(const struct dated_count *counts, size_t count, int64_t window_us, int64_t now_us,
                        int64_t *until_us)
{
    for (size_t i = 0; i < count; i++)
        if (counts[i].time_us + window_us > now_us)
            *until_us = MIN(*until_us, counts[i].time_us + window_us);
}

/* Returns when time alone next changes something that a sync reads. */
static int64_t next_change_us(const struct scaler *scaler)
{
    const struct pod_autoscaler *spec = scaler->spec;
    int64_t now_us = world_now_us(scaler->controller->world), until_us = scaler->grouped_until_us;
    for (size_t i = 0; i < spec->metrics.count; i++) {
        const struct demand_curve *curve = scaler->metrics[i].curve;
        if (curve)
            until_us = MIN(until_us, demand_curve_next_us(curve, scaler->metrics[i].cursor));
    }
    const dated_counts *past = &scaler->recommendations;
    if (!spec->has_behavior)
        note_expiry(past->items, past->count - 1, DEFAULT_STABILIZATION_US, now_us, &until_us);
    const struct scaling_rules *both[] = {&spec->up, &spec->down};
    for (size_t i = 0; spec->has_behavior && i < COUNT_OF(both); i++) {
        note_expiry(past->items, past->count - 1, both[i]->window_us, now_us, &until_us);
        FOR_EACH (policy, both[i]->policies)
            note_expiry(scaler->changes.items, scaler->changes.count, policy->period_us, now_us, &until_us);
    }
    return until_us;
}

bool scaler_sync(struct scaler *scaler)
{
    const struct controller *controller = scaler->controller;
    const struct scenario *scenario = world_scenario(controller->world);
    int64_t replicas = controller->replicas, now_us = world_now_us(controller->world);
    bool is_fast = scenario->engine.engine == ENGINE_FAST;
    /* The syncs that were skipped would each have made the same recommendation. */
    if (scaler->has_recommended)
        vec_last(&scaler->recommendations).time_us = now_us - SYNC_PERIOD_US;
    if (!is_fast || scaler->changes_seen != controller->changes || now_us >= scaler->grouped_until_us)
        group_pods(scaler);
    bool is_off = !replicas && scaler->spec->min_replicas,
         is_within = replicas >= scaler->spec->min_replicas && replicas <= scaler->max_replicas;
    const struct scaling_metric *leader = is_within ? recommend(scaler) : NULL;
    scaler->has_recommended = leader;
    if (leader)
        set_replicas(scaler, normalized_replicas(scaler), leader->name);
    else if (!is_within && !is_off)
        set_replicas(scaler, replicas, "bounds");
    /* The last syncs of the window are not skipped, because they decide whether the autoscaler goes on. */
    scaler->repeats_until_us =
        is_fast ? MIN(next_change_us(scaler), scenario_sources_end_us(scenario) - 2 * SYNC_PERIOD_US) : 0;
    return goes_on(scaler, now_us + SYNC_PERIOD_US);
}

struct scaler *scaler_create(struct controller *controller, const struct pod_autoscaler *spec)
{
    struct world *world = controller->world;
    struct scaler *scaler = arena_new(world_arena(world), struct scaler, 1);
    *scaler = (struct scaler){controller,
                              .spec = spec,
                              .metrics = arena_new(world_arena(world), struct metric_state, spec->metrics.count),
                              .memory_us = MAX(MAX(spec->up.window_us, spec->down.window_us), DEFAULT_STABILIZATION_US),
                              .last_change_us = world_now_us(world),
                              .max_replicas = scenario_max_replicas(world_scenario(world), spec),
                              .capped_us = TIME_NEVER};
    scaler->load = load_factor(&world_scenario(world)->load, controller->spec->namespace);
    for (size_t i = 0; i < spec->metrics.count; i++)
        scaler->metrics[i].curve = demand_curve_of(controller->spec->demand, spec->metrics.items[i].name);
    progress_note(&scaler->input, world_now_us(world));
    FOR_EACH (policy, spec->up.policies)
        scaler->memory_us = MAX(scaler->memory_us, policy->period_us);
    FOR_EACH (policy, spec->down.policies)
        scaler->memory_us = MAX(scaler->memory_us, policy->period_us);
    remember(scaler, &scaler->recommendations, controller->replicas);
    return scaler;
}

void scaler_free(struct scaler *scaler)
{
    vec_free(&scaler->recommendations);
    vec_free(&scaler->changes);
}
