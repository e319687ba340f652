#include "modules/nodes/upgrade.h"

struct upgrade {
    struct drains *drains;
    const struct upgrade_plan *plan;
    machine_list machines;
    size_t taken, done;
    int64_t started_us;
};

/* Works on one node after another. */
struct lane {
    struct upgrade *upgrade;
    struct machine *machine;
    struct timer timer;
};

static void take_next(struct world *world, struct lane *lane);

static struct lane *lane_of(struct timer *timer)
{
    return TIMER_OWNER(timer, struct lane, timer);
}

static void on_restarted(struct world *world, struct timer *timer)
{
    struct lane *lane = lane_of(timer);
    if (lane->machine->exists)
        machine_uncordon(world, lane->machine);
    lane->upgrade->done++;
    take_next(world, lane);
}

static void on_drained(struct world *world, struct timer *timer)
{
    struct lane *lane = lane_of(timer);
    const struct upgrade_plan *plan = lane->upgrade->plan;
    int64_t until_us = time_after(world->now_us, plan->surges ? 0 : plan->downtime_us);
    if (lane->machine->exists && plan->surges)
        machine_remove(world, lane->machine);
    else if (lane->machine->exists)
        machine_fail(world, lane->machine, until_us);
    event_queue_set(&world->event_queue, timer, until_us, EVENT_TIMER, on_restarted);
}

static void on_ready_to_drain(struct world *world, struct timer *timer)
{
    struct lane *lane = lane_of(timer);
    const struct upgrade *upgrade = lane->upgrade;
    const struct node *node = lane->machine->node;
    if (!lane->machine->exists) {
        on_restarted(world, timer);
        return;
    }
    loops_note_progress(world);
    if (upgrade->plan->surges)
        machine_join_copy(world, node->spec, node->name);
    drains_order(upgrade->drains, lane->machine,
                 (struct drain_order){time_after(world->now_us, upgrade->plan->timeout_us), timer, on_drained});
}

static void take_next(struct world *world, struct lane *lane)
{
    struct upgrade *upgrade = lane->upgrade;
    if (upgrade->taken == upgrade->machines.count)
        return;
    lane->machine = upgrade->machines.items[upgrade->taken++];
    event_queue_set(&world->event_queue, &lane->timer,
                    time_after(world->now_us, upgrade->plan->surges ? upgrade->plan->downtime_us : 0), EVENT_TIMER,
                    on_ready_to_drain);
}

struct upgrade *upgrade_start(struct drains *drains, const struct upgrade_plan *plan, machine_list machines)
{
    struct world *world = drains->world;
    struct upgrade *upgrade = arena_copy(
        &world->arena, &(struct upgrade){drains, plan, machines, .started_us = world->now_us}, sizeof *upgrade);
    for (size_t i = 0; i < MIN(plan->parallel, machines.count); i++)
        take_next(world, arena_copy(&world->arena, &(struct lane){upgrade}, sizeof(struct lane)));
    return upgrade;
}

void upgrade_finish(const struct upgrade *upgrade)
{
    if (upgrade->done < upgrade->machines.count)
        warnings_add(&upgrade->drains->world->warnings,
                     "the upgrade that began at %g s had done %zu of its %zu nodes when the run ended",
                     to_seconds(upgrade->started_us), upgrade->done, upgrade->machines.count);
}
