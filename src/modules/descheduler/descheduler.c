#include "modules/descheduler/pass.h"

static void (*const strategies[STRATEGY_KINDS])(struct pass *) = {
    [STRATEGY_POD_LIFE_TIME] = evict_the_old,           [STRATEGY_NODE_AFFINITY] = evict_for_node_affinity,
    [STRATEGY_NODE_TAINTS] = evict_for_taints,          [STRATEGY_ANTI_AFFINITY] = evict_for_anti_affinity,
    [STRATEGY_DUPLICATES] = evict_duplicates,           [STRATEGY_LOW_UTILIZATION] = evict_by_utilization,
    [STRATEGY_HIGH_UTILIZATION] = evict_by_utilization, [STRATEGY_TOPOLOGY_SPREAD] = evict_for_spread,
};

static void run_strategy(struct pass *pass, const struct strategy *strategy)
{
    pass->strategy = strategy;
    pass->evicted = pass->refused = 0;
    g_string_truncate(pass->first_refusal, 0);
    strategies[strategy->kind](pass);
    if (pass->evicted)
        world_log(pass->world, (struct logged_event){LOGGED_EVENT_DESCHEDULING, strategy->name, 0, pass->evicted,
                                                     pass->first_evicted->str});
    if (pass->refused)
        world_log(pass->world, (struct logged_event){LOGGED_EVENT_REFUSAL, strategy->name, 0, pass->refused,
                                                     pass->first_refusal->str});
}

static void plan(struct descheduler *descheduler, int64_t time_us);

static void on_due(struct world *world, struct timer *timer)
{
    const struct descheduling *rules = &world->scenario->descheduling;
    struct pass pass = {TIMER_OWNER(timer, struct descheduler, timer), world, .first_evicted = g_string_new(NULL),
                        .first_refusal = g_string_new(NULL)};
    FOR_EACH (machine, world->machines) {
        struct node *node = (*machine)->node;
        if (node->present && !(*machine)->unreachable_effects &&
            (!rules->nodes.present || selector_matches(&rules->nodes, node->spec->labels)))
            vec_push(&pass.nodes, node);
    }
    /* On a single node, an eviction could only disrupt. */
    for (size_t i = 0; pass.nodes.count > 1 && i < rules->strategies.count; i++)
        run_strategy(&pass, &rules->strategies.items[i]);
    plan(pass.descheduler, time_after(world->now_us, rules->interval_us));
    vec_free(&pass.nodes);
    map_free(&pass.evictions);
    map_free(&pass.replicas);
    g_string_free(pass.first_evicted, true);
    g_string_free(pass.first_refusal, true);
}

/* A pass at the window's very end would cost evictions and could gain nothing. */
static void plan(struct descheduler *descheduler, int64_t time_us)
{
    struct world *world = descheduler->workloads->world;
    if (time_us < MAX(scenario_sources_end_us(world->scenario), 1))
        event_queue_set(&world->event_queue, &descheduler->timer, time_us, EVENT_TIMER, on_due);
}

void descheduler_start(struct descheduler *descheduler, struct workloads *workloads, struct budgets *budgets)
{
    const struct descheduling *rules = &workloads->world->scenario->descheduling;
    *descheduler = (struct descheduler){workloads, budgets};
    if (rules->is_on)
        plan(descheduler, rules->start_us);
}

void descheduler_free(struct descheduler *descheduler)
{
    snapshot_destroy(descheduler->snapshot);
}
