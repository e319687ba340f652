/* The descheduler runs its strategies once in each interval. It only evicts pods; the scheduler may put a
 * replacement back where the pod was. Mirrors sigs.k8s.io/descheduler, pkg/descheduler/descheduler.go,
 * runDeschedulerLoop. */
#include "modules/descheduler/pass.h"

#define PASS_LIMIT 1e7

static const struct logged_event_type evictions = {"descheduling"}, refusals = {"eviction-refused"};

static void (*const strategies[STRATEGY_KINDS])(struct pass *) = {
    [STRATEGY_POD_LIFE_TIME] = evict_for_pod_life_time, [STRATEGY_NODE_AFFINITY] = evict_for_node_affinity,
    [STRATEGY_NODE_TAINTS] = evict_for_taints,          [STRATEGY_ANTI_AFFINITY] = evict_for_anti_affinity,
    [STRATEGY_DUPLICATES] = evict_duplicates,           [STRATEGY_LOW_UTILIZATION] = evict_by_utilization,
    [STRATEGY_HIGH_UTILIZATION] = evict_by_utilization, [STRATEGY_TOPOLOGY_SPREAD] = evict_for_spread,
};

static void run_strategy(struct pass *pass, const struct strategy *strategy)
{
    pass_begin_strategy(pass, strategy);
    strategies[strategy->kind](pass);
    if (pass->evicted)
        world_log(pass->world,
                  (struct logged_event){&evictions, strategy->name, 0, pass->evicted, pass->first_evicted->str});
    if (pass->refused)
        world_log(pass->world,
                  (struct logged_event){&refusals, strategy->name, 0, pass->refused, pass->first_refusal->str});
}

static void plan(struct world *world, struct descheduler *descheduler, int64_t time_us);

static void on_due(struct world *world, struct timer *timer)
{
    struct descheduler *descheduler = TIMER_OWNER(timer, struct descheduler, timer);
    const struct descheduler_settings *rules = descheduler->rules;
    struct pass pass = pass_begin(descheduler, world);
    /* With only one node, an evicted pod would have nowhere else to go. */
    for (size_t i = 0; pass.nodes.count > 1 && i < rules->strategies.count; i++)
        run_strategy(&pass, &rules->strategies.items[i]);
    plan(world, descheduler, time_after(world_now_us(world), rules->interval_us));
    pass_end(&pass);
}

/* Sets the timer for the next pass. None is made at the window's very end, where it would cost evictions and could
 * gain nothing. */
static void plan(struct world *world, struct descheduler *descheduler, int64_t time_us)
{
    if (time_us < MAX(scenario_sources_end_us(world_scenario(world)), 1))
        world_set_timer(world, &descheduler->timer, time_us, EVENT_TIMER, on_due);
}

static void start(void *state, const void *settings, struct world *world)
{
    struct descheduler *descheduler = state;
    *descheduler = (struct descheduler){settings, budgets_of(world)};
    plan(world, descheduler, descheduler->rules->start_us);
}

/* Fills in the time of the first pass if it is not given, and checks the interval. */
static void settle_times(const struct module_loading *loading, const struct doc *setting,
                         struct descheduler_settings *rules)
{
    struct read_context *in = loading->in;
    int64_t end_us = scenario_sources_end_us(loading->scenario);
    if (!doc_get(setting, "start"))
        rules->start_us = end_us ? rules->interval_us : 0;
    if (rules->interval_us && rules->interval_us < SECOND_US)
        error_at(in->err, doc_get(setting, "interval")->where, "write 0 for a single pass",
                 "the interval is under a second");
    if (rules->interval_us)
        check_run_size(in, setting, (double)end_us / (double)rules->interval_us, PASS_LIMIT,
                       "passes of the descheduler", "lengthen descheduler.interval, or shorten the window");
    else
        rules->interval_us = TIME_NEVER;
    if (rules->start_us > end_us)
        warnings_add(in->warnings,
                     "the descheduler never runs, as the window ends before its first pass; lengthen it with --until");
}

static bool configure(const struct module_loading *loading, void *settings)
{
    struct descheduler_settings *rules = settings;
    const struct doc *setting = doc_get(loading->document, "descheduler");
    if (!rules->is_enabled || !field_required(setting, "policy", loading->in->err))
        return false;
    settle_times(loading, setting, rules);
    descheduler_read_policy(loading, rules);
    FOR_EACH (strategy, rules->strategies)
        loading->scenario->usage.is_measured |= strategy->utilization.is_measured;
    return true;
}

/* What the descheduler gains shows only against the same run without it. */
static bool wants_baseline(const void *settings)
{
    return ((const struct descheduler_settings *)settings)->has_baseline;
}

#define SETTINGS struct descheduler_settings

static const struct key descheduler_keys[] = {
    {"policy", KEY_STRING, NULL, "a DeschedulerPolicy: a path, or the policy itself", .entries = EACH_IS(KEY_DOCUMENT)},
    DURATION_KEY("interval", SETTINGS, interval_us, "5m", "the time between passes. With 0, there is only one pass"),
    DURATION_KEY("start", SETTINGS, start_us, NULL, "the time of the first pass", .otherwise = "one interval"),
    FLAG_KEY("enabled", SETTINGS, is_enabled, "true",
             "`false` turns the descheduler off, for example in a variant or a sweep"),
    FLAG_KEY("baseline", SETTINGS, has_baseline, "true", "`false` skips the second run without the descheduler"),
    {0},
};

static const struct key keys[] = {
    MAP_KEY("descheduler", descheduler_keys, "the settings of [the descheduler](descheduler.md)"),
    {0},
};

static const struct module_metric metrics[] = {
    {{"descheduler_evictions", "Descheduler evictions", UNIT_PODS, LOWER_IS_BETTER, TOTAL_OVER_TIME},
     .counts = &evictions},
    {{"descheduler_evictions_refused", "Evictions refused by budgets", UNIT_COUNT, NEITHER_IS_BETTER, TOTAL_OVER_TIME},
     .counts = &refusals},
    {{"undescheduled_cpu_imbalance", "CPU imbalance, undescheduled", UNIT_SHARE},
     .baseline_of = "cpu_imbalance",
     .baseline_label = "CPU imbalance"},
    {{"undescheduled_nodes_used_mean", "Nodes used, undescheduled", UNIT_NODES},
     .baseline_of = "nodes_used_mean",
     .baseline_label = "Nodes used"},
    {{"undescheduled_replica_zone_share_mean", "Replicas in one zone, undescheduled", UNIT_SHARE},
     .baseline_of = "replica_zone_share_mean",
     .baseline_label = "Replicas in one zone"},
    {{"undescheduled_wait_mean_s", "Mean wait, undescheduled", UNIT_SECONDS},
     .baseline_of = "wait_mean_s",
     .baseline_label = "Mean wait"},
    {{0}},
};

const struct module module_descheduler = {
    .name = "descheduler",
    .keys = keys,
    .metrics = metrics,
    .summary = {"Descheduler", "{descheduler_evictions:eviction}; budgets refused {descheduler_evictions_refused}",
                "with {descheduler_evictions:eviction}"},
    .headline = NAMES("cpu_imbalance", "descheduler_evictions"),
    .settings_size = sizeof(struct descheduler_settings),
    .configure = configure,
    .wants_baseline = wants_baseline,
    .state_size = sizeof(struct descheduler),
    .start = start,
};
