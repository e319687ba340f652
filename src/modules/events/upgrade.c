/* A rolling upgrade of nodes. Without surge, each node is drained, is down for the downtime, and is uncordoned. With
 * surge, a replacement joins after the downtime, and the old node is then drained and removed. */
#include "modules/events/upgrade.h"

#include "modules/budgets/budgets.h"
#include "modules/drains/drains.h"

struct upgrade {
    struct world *world;
    const struct upgrade_plan *plan;
    machine_list machines;
    size_t taken, done; /* How many of the machines have been started on, and finished. */
    int64_t started_us, last_done_us;
    bool *is_drained; /* For each of the machines. */
};

/* Upgrades one node after another. An upgrade has `parallel` workers. */
struct upgrade_worker {
    struct upgrade *upgrade;
    struct machine *machine;
    size_t index; /* The machine's place in the upgrade's list. */
    struct timer timer;
};

static void take_next(struct world *world, struct upgrade_worker *worker);

static struct upgrade_worker *worker_of(struct timer *timer)
{
    return TIMER_OWNER(timer, struct upgrade_worker, timer);
}

static void on_restarted(struct world *world, struct timer *timer)
{
    struct upgrade_worker *worker = worker_of(timer);
    if (worker->machine->exists)
        world_uncordon_node(world, worker->machine);
    worker->upgrade->done++;
    worker->upgrade->last_done_us = world_now_us(world);
    take_next(world, worker);
}

static void on_drained(struct world *world, struct timer *timer)
{
    struct upgrade_worker *worker = worker_of(timer);
    const struct upgrade_plan *plan = worker->upgrade->plan;
    int64_t until_us = time_after(world_now_us(world), plan->surges ? 0 : plan->downtime_us);
    worker->upgrade->is_drained[worker->index] = true;
    if (worker->machine->exists && plan->surges)
        world_remove_node(world, worker->machine);
    else if (worker->machine->exists)
        world_fail_node(world, worker->machine, until_us);
    world_set_timer(world, timer, until_us, EVENT_TIMER, on_restarted);
}

static void on_ready_to_drain(struct world *world, struct timer *timer)
{
    struct upgrade_worker *worker = worker_of(timer);
    const struct upgrade *upgrade = worker->upgrade;
    const struct node *node = worker->machine->node;
    if (!worker->machine->exists) {
        on_restarted(world, timer);
        return;
    }
    world_note_progress(world);
    if (upgrade->plan->surges)
        world_add_node_like(world, node->spec, node->name);
    drains_order(drains_of(world), worker->machine,
                 (struct drain_order){time_after(world_now_us(world), upgrade->plan->timeout_us), timer, on_drained});
}

static void take_next(struct world *world, struct upgrade_worker *worker)
{
    struct upgrade *upgrade = worker->upgrade;
    if (upgrade->taken == upgrade->machines.count)
        return;
    worker->index = upgrade->taken++;
    worker->machine = upgrade->machines.items[worker->index];
    world_set_timer(world, &worker->timer,
                    time_after(world_now_us(world), upgrade->plan->surges ? upgrade->plan->downtime_us : 0),
                    EVENT_TIMER, on_ready_to_drain);
}

struct upgrade *upgrade_start(struct world *world, const struct upgrade_plan *plan, machine_list machines)
{
    struct upgrade *upgrade =
        arena_copy(world_arena(world), &(struct upgrade){world, plan, machines, .started_us = world_now_us(world)},
                   sizeof *upgrade);
    upgrade->last_done_us = upgrade->started_us;
    upgrade->is_drained = arena_new(world_arena(world), bool, machines.count);
    for (size_t i = 0; i < MIN(plan->parallel, machines.count); i++)
        take_next(world,
                  arena_copy(world_arena(world), &(struct upgrade_worker){upgrade}, sizeof(struct upgrade_worker)));
    return upgrade;
}

/* Warns once of each budget that refuses an eviction from the machine. `named` is the set of those warned of. */
static void warn_of_budgets(struct world *world, const struct machine *machine, struct map *named)
{
    struct budgets *budgets = budgets_of(world);
    instance_array instances = machine_pods(machine);
    FOR_EACH (instance, instances) {
        const struct pod_spec *spec = instance_pod(*instance)->spec;
        uint64_t key = budgets_covering_hash(budgets, spec);
        if (spec->is_node_agent || (*instance)->phase != PHASE_RUNNING || map_get(named, key))
            continue;
        g_autoptr(GString) why = g_string_new(NULL);
        if (budgets_allow_eviction(budgets, *instance, why))
            continue;
        map_put(named, key, world);
        warnings_add(world_warnings(world), "the upgrade cannot drain %s: %s", machine->node->name, why->str);
    }
    vec_free(&instances);
}

void upgrade_finish(const struct upgrade *upgrade)
{
    if (upgrade->done == upgrade->machines.count)
        return;
    warnings_add(world_warnings(upgrade->world),
                 "the upgrade that began at %g s had done %zu of its %zu nodes when the run ended",
                 to_seconds(upgrade->started_us), upgrade->done, upgrade->machines.count);
    /* With a timeout, no budget can block a drain for good. */
    if (upgrade->plan->timeout_us != TIME_NEVER)
        return;
    struct map named = {0};
    for (size_t i = 0; i < upgrade->machines.count; i++)
        if (!upgrade->is_drained[i] && upgrade->machines.items[i]->exists)
            warn_of_budgets(upgrade->world, upgrade->machines.items[i], &named);
    map_free(&named);
}

int64_t upgrade_duration_us(const struct upgrade *upgrade)
{
    return upgrade->done == upgrade->machines.count ? upgrade->last_done_us - upgrade->started_us : TIME_NEVER;
}
