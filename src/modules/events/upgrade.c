/* A rolling upgrade of nodes. Without surge, each node is drained, is down for the downtime, and is uncordoned. With
 * surge, a replacement joins after the downtime, and the old node is then drained and removed. */
#include "modules/events/upgrade.h"

#include "modules/drains/drains.h"

struct upgrade {
    struct world *world;
    const struct upgrade_plan *plan;
    machine_list machines;
    size_t taken, done; /* How many of the machines have been started on, and finished. */
    int64_t started_us;
};

/* Upgrades one node after another. An upgrade has `parallel` workers. */
struct upgrade_worker {
    struct upgrade *upgrade;
    struct machine *machine;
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
    take_next(world, worker);
}

static void on_drained(struct world *world, struct timer *timer)
{
    struct upgrade_worker *worker = worker_of(timer);
    const struct upgrade_plan *plan = worker->upgrade->plan;
    int64_t until_us = time_after(world_now_us(world), plan->surges ? 0 : plan->downtime_us);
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
    worker->machine = upgrade->machines.items[upgrade->taken++];
    world_set_timer(world, &worker->timer,
                    time_after(world_now_us(world), upgrade->plan->surges ? upgrade->plan->downtime_us : 0),
                    EVENT_TIMER, on_ready_to_drain);
}

struct upgrade *upgrade_start(struct world *world, const struct upgrade_plan *plan, machine_list machines)
{
    struct upgrade *upgrade =
        arena_copy(world_arena(world), &(struct upgrade){world, plan, machines, .started_us = world_now_us(world)},
                   sizeof *upgrade);
    for (size_t i = 0; i < MIN(plan->parallel, machines.count); i++)
        take_next(world,
                  arena_copy(world_arena(world), &(struct upgrade_worker){upgrade}, sizeof(struct upgrade_worker)));
    return upgrade;
}

void upgrade_finish(const struct upgrade *upgrade)
{
    if (upgrade->done < upgrade->machines.count)
        warnings_add(world_warnings(upgrade->world),
                     "the upgrade that began at %g s had done %zu of its %zu nodes when the run ended",
                     to_seconds(upgrade->started_us), upgrade->done, upgrade->machines.count);
}
