/* The HorizontalPodAutoscaler controller: its stabilisation windows, its scaling policies and its bounds. Mirrors
 * pkg/controller/podautoscaler/horizontal.go, reconcileAutoscaler. */

#include <math.h>

#include "modules/pod_autoscaler/metric_checks.h"
#include "modules/pod_autoscaler/observed_demand.h"
#include "modules/pod_autoscaler/replica_calculator.h"
#include "modules/workloads/workloads.h"

#define SYNC_PERIOD_US (15 * SECOND_US)
/* The stabilisation window for scaling down, for an autoscaler that has no `behavior`. */
#define DEFAULT_STABILIZATION_US (300 * SECOND_US)
static const struct logged_event_type logged_replicas = {"replicas"};

struct pod_autoscalers {
    struct world *world;
    VEC(struct scaler *) all;
    VEC(const struct pod_autoscaler *) objects; /* The autoscalers that exist, whether or not their targets do. */
};

struct dated_count {
    int64_t time_us, count;
};

typedef VEC(struct dated_count) dated_counts;

/* The state of one HorizontalPodAutoscaler. */
struct scaler {
    struct controller *controller;
    const struct pod_autoscaler *spec;
    dated_counts recommendations, changes; /* Its recent recommendations, and its recent changes to the replicas. */
    size_t *cursors;                       /* How far each metric's demand curve has been read. */
    int64_t memory_us, last_change_us;     /* Recommendations and changes are kept for `memory_us`. */
    /* For noticing an endless loop. Without a window the demand is constant, so the only progress is the start. */
    struct progress input;
    int32_t max_replicas;
    bool was_capped; /* At some time it wanted more replicas than that. */
    struct timer timer;
};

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
    const struct demand_curve *curve = demand_curve_of(controller->spec->demand, metric->name);
    double load = load_factor(&world_scenario(controller->world)->load, controller->spec->namespace);
    if (curve)
        return demand_curve_at(curve, &scaler->cursors[index], world_now_us(controller->world), load);
    return load * observed_demand_of(controller->spec, metric) /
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
        int64_t recommended = total >= 0 ? replicas_recommended(controller, metric, total) : NO_RECOMMENDATION;
        has_failure |= recommended == NO_RECOMMENDATION;
        leader = recommended > max_replicas ? metric : leader;
        max_replicas = MAX(max_replicas, recommended);
    }
    if (!leader || (has_failure && max_replicas < controller->replicas))
        return NULL;
    remember(scaler, &scaler->recommendations, max_replicas);
    return leader;
}

static void set_replicas(struct scaler *scaler, int64_t wanted, const char *why)
{
    struct controller *controller = scaler->controller;
    struct world *world = controller->world;
    int64_t replicas = CLAMP(wanted, scaler->spec->min_replicas, scaler->max_replicas);
    bool is_capped = wanted > replicas && controller_has_demand(controller->spec);
    scaler->was_capped |= is_capped;
    if (is_capped)
        warnings_add_once(world_warnings(world), FORMAT("max of %s", controller->spec->workload),
                          "at %g s the autoscaler of %s wants more than its maxReplicas, %d",
                          to_seconds(world_now_us(world)), controller->spec->workload, scaler->max_replicas);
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

static void on_sync(struct world *world, struct timer *timer)
{
    struct scaler *scaler = TIMER_OWNER(timer, struct scaler, timer);
    int64_t replicas = scaler->controller->replicas;
    bool is_off = !replicas && scaler->spec->min_replicas,
         is_within = replicas >= scaler->spec->min_replicas && replicas <= scaler->max_replicas;
    const struct scaling_metric *leader = is_within ? recommend(scaler) : NULL;
    if (leader)
        set_replicas(scaler, normalized_replicas(scaler), leader->name);
    else if (!is_within && !is_off)
        set_replicas(scaler, replicas, "bounds");
    if (goes_on(scaler, world_now_us(world) + SYNC_PERIOD_US))
        world_set_timer(world, timer, world_now_us(world) + SYNC_PERIOD_US, EVENT_TIMER, on_sync);
}

static void add_scaler(struct pod_autoscalers *scalers, struct controller *controller,
                       const struct pod_autoscaler *spec)
{
    struct world *world = scalers->world;
    struct scaler *scaler = arena_new(world_arena(world), struct scaler, 1);
    *scaler = (struct scaler){controller, spec, .cursors = arena_new(world_arena(world), size_t, spec->metrics.count),
                              MAX(MAX(spec->up.window_us, spec->down.window_us), DEFAULT_STABILIZATION_US),
                              world_now_us(world)};
    scaler->max_replicas = scenario_max_replicas(world_scenario(world), spec);
    progress_note(&scaler->input, world_now_us(world));
    FOR_EACH (policy, spec->up.policies)
        scaler->memory_us = MAX(scaler->memory_us, policy->period_us);
    FOR_EACH (policy, spec->down.policies)
        scaler->memory_us = MAX(scaler->memory_us, policy->period_us);
    remember(scaler, &scaler->recommendations, controller->replicas);
    vec_push(&scalers->all, scaler);
    world_set_timer(world, &scaler->timer, world_now_us(world), EVENT_TIMER, on_sync);
}

static void start(void *state, const void *settings, struct world *world)
{
    ((struct pod_autoscalers *)state)->world = world;
    FOR_EACH (spec, world_scenario(world)->objects->autoscalers)
        vec_push(&((struct pod_autoscalers *)state)->objects, spec);
    FOR_EACH (controller, workloads_of(world)->controllers)
        if ((*controller)->spec->autoscaler)
            add_scaler(state, *controller, (*controller)->spec->autoscaler);
}

/* Starts the workload's scaler afresh, for the oldest autoscaler that names it. The scaler's history is lost. */
static void restart_scaler(struct pod_autoscalers *scalers, symbol workload)
{
    FOR_EACH (scaler, scalers->all)
        if ((*scaler)->spec->workload == workload)
            timer_cancel(&(*scaler)->timer);
    struct controller *controller = workloads_find(workloads_of(scalers->world), workload);
    FOR_EACH (spec, scalers->objects) {
        if ((*spec)->workload == workload && controller && controller_has_replicas(controller->spec)) {
            add_scaler(scalers, controller, *spec);
            return;
        }
    }
}

/* An autoscaler and its target may be applied in either order, and each may be deleted without the other. */
static bool object_changed(void *state, const struct object *object, bool is_deleted)
{
    struct pod_autoscalers *scalers = state;
    if (g_strv_contains(workload_kinds, object->kind))
        restart_scaler(scalers, ((const struct controller_spec *)object->value)->workload);
    if (!object_is(object, "HorizontalPodAutoscaler"))
        return false;
    const struct pod_autoscaler *spec = object->value;
    symbol old_target = NULL;
    size_t at = 0;
    while (at < scalers->objects.count &&
           (scalers->objects.items[at]->namespace != spec->namespace || scalers->objects.items[at]->name != spec->name))
        at++;
    if (at < scalers->objects.count) {
        old_target = scalers->objects.items[at]->workload;
        vec_erase(&scalers->objects, at);
    }
    if (!is_deleted)
        vec_insert(&scalers->objects, at, spec);
    if (old_target)
        restart_scaler(scalers, old_target);
    if (!is_deleted && spec->workload != old_target)
        restart_scaler(scalers, spec->workload);
    return true;
}

static void report(void *state, double *metrics, struct results *results)
{
    FOR_EACH (scaler, ((struct pod_autoscalers *)state)->all)
        metrics[0] += (*scaler)->was_capped;
}

static void stop(void *state)
{
    struct pod_autoscalers *scalers = state;
    FOR_EACH (scaler, scalers->all) {
        vec_free(&(*scaler)->recommendations);
        vec_free(&(*scaler)->changes);
    }
    vec_free(&scalers->all);
    vec_free(&scalers->objects);
}

static void read_autoscaler(struct read_context *in, struct objects *objects, const struct doc *object)
{
    vec_push(&objects->autoscalers, pod_autoscaler_read(in, object));
}

/* This runs after every module's read_cluster, since right-sizing changes how many replicas are needed. */
static void find_demands(const struct module_loading *loading, void *settings)
{
    observed_demands_find(&loading->in->catalog->arena, loading->scenario);
    FOR_EACH (controller, loading->scenario->controllers)
        if (controller->autoscaler)
            controller->replicas_needed = replicas_needed_by(loading->scenario, controller);
    pod_autoscalers_check(loading->in, loading->scenario);
}

static const struct object_kind kinds[] = {
    {"HorizontalPodAutoscaler", .read = read_autoscaler},
    {0},
};

static const struct module_metric metrics[] = {
    {{"hpas_at_max", "HPAs held back by maxReplicas", UNIT_COUNT, LOWER_IS_BETTER, .is_whole_run = true}},
    {{0}},
};

const struct module module_pod_autoscaler = {
    .metrics = metrics,
    .summary = {"Pod autoscalers", "{hpas_at_max} wanted more than maxReplicas"},
    .name = "pod_autoscaler",
    .kinds = kinds,
    .read_events = find_demands,
    .state_size = sizeof(struct pod_autoscalers),
    .start = start,
    .object_changed = object_changed,
    .report = report,
    .stop = stop,
};
