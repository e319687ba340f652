#include "modules/nodes/drains.h"

#define RETRY_PERIOD_US (5 * SECOND_US)

enum { MOST_NAMED = 10 };

struct drain {
    struct drains *drains;
    const struct machine *machine;
    uint32_t asked;
    bool is_under_way;
    int64_t started_us, tried_us, due_us;
    struct drain_order order;
    struct timer timer;
};

/* The pods are listed once, so one that tolerates the cordon and comes later may stay. */
static bool must_go(const struct drain *drain, const struct pod_instance *instance)
{
    return !instance_pod(instance)->spec->is_node_agent && instance->bound_us <= drain->started_us;
}

static void report(struct drain *drain, const char *what_happened)
{
    struct drains *drains = drain->drains;
    instance_array instances = machine_instances(drain->machine);
    g_autoptr(GString) why = g_string_new(NULL);
    bool is_stuck = false;
    FOR_EACH (instance, instances) {
        is_stuck |= must_go(drain, *instance) && (*instance)->is_halted;
        if (must_go(drain, *instance) && (*instance)->phase == PHASE_RUNNING && !why->len)
            budgets_allow_eviction(drains->budgets, *instance, why);
    }
    vec_free(&instances);
    if (drains->unfinished++ < MOST_NAMED)
        warnings_add(&drains->world->warnings, "the drain of %s, begun at %g s, %s: %s", drain->machine->node->name,
                     to_seconds(drain->started_us), what_happened,
                     why->len   ? why->str
                     : is_stuck ? "the node is down, so its pods cannot terminate"
                                : "its last pods were still on their way out");
}

static void end(struct drain *drain)
{
    struct drains *drains = drain->drains;
    drain->is_under_way = false;
    timer_cancel(&drain->timer);
    for (size_t i = drains->under_way.count; i--;)
        if (drains->under_way.items[i] == drain)
            vec_erase(&drains->under_way, i);
    if (drain->order.timer)
        event_queue_set(&drains->world->event_queue, drain->order.timer, drains->world->now_us, EVENT_TIMER,
                        drain->order.fire);
    drain->order = (struct drain_order){TIME_NEVER};
}

static void on_due(struct world *world, struct timer *timer);

static void look_again(struct drain *drain, int64_t time_us)
{
    if (timer_is_set(&drain->timer) && drain->due_us <= time_us)
        return;
    drain->due_us = time_us;
    event_queue_set(&drain->drains->world->event_queue, &drain->timer, time_us, EVENT_TIMER, on_due);
}

static int64_t next_try_us(const struct drain *drain)
{
    int64_t from_us = MAX(drain->drains->world->now_us, drain->tried_us + 1);
    return drain->started_us + (from_us - drain->started_us + RETRY_PERIOD_US - 1) / RETRY_PERIOD_US * RETRY_PERIOD_US;
}

/* Retries that are bound to be refused are not made, so a blocked drain does not keep the clock going. */
static void on_due(struct world *world, struct timer *timer)
{
    struct drain *drain = TIMER_OWNER(timer, struct drain, timer);
    bool forces = world->now_us >= drain->order.force_us, tries = forces || next_try_us(drain) == world->now_us,
         is_done = true, is_refused = false;
    instance_array instances = machine_instances(drain->machine);
    drain->tried_us = tries ? world->now_us : drain->tried_us;
    FOR_EACH (instance, instances) {
        if (!must_go(drain, *instance))
            continue;
        is_done = false;
        bool is_allowed =
            (*instance)->phase == PHASE_RUNNING && budgets_allow_eviction(drain->drains->budgets, *instance, NULL);
        if (forces && !is_allowed && (*instance)->phase == PHASE_RUNNING && !is_refused)
            report(drain, "ran out of time and was forced");
        is_refused |= !is_allowed && (*instance)->phase == PHASE_RUNNING;
        if (tries && (is_allowed || forces))
            world_terminate_pod(world, *instance, OUTCOME_EVICTED,
                                MIN(instance_pod(*instance)->spec->grace_us,
                                    drain->order.longest_grace_us ? drain->order.longest_grace_us : TIME_NEVER));
        else if (is_allowed)
            look_again(drain, next_try_us(drain));
    }
    vec_free(&instances);
    if (is_done)
        end(drain);
    else if (!forces && is_refused)
        look_again(drain, drain->order.force_us);
}

void drains_retry(struct drains *drains)
{
    FOR_EACH (drain, drains->under_way)
        look_again(*drain, next_try_us(*drain));
}

void drains_note_pod(struct drains *drains, const struct pod_instance *instance)
{
    struct drain *own = instance->node ? drains->by_node.items[instance->node->id] : NULL;
    if (own && own->is_under_way && condition_change(instance, CONDITION_EXISTS) < 0)
        look_again(own, drains->world->now_us);
    if (drains->budgets->changes != drains->changes_seen)
        drains_retry(drains);
    drains->changes_seen = drains->budgets->changes;
}

void drains_note_machine(struct drains *drains, const struct machine *machine)
{
    struct world *world = drains->world;
    vec_cover(&drains->by_node, machine->node->id);
    struct drain **slot = &drains->by_node.items[machine->node->id];
    if (!*slot && !machine->drains_asked)
        return;
    *slot = *slot ? *slot
                  : arena_copy(&world->arena, &(struct drain){drains, machine, .order = {TIME_NEVER}}, sizeof **slot);
    struct drain *drain = *slot;
    if (machine->drains_asked > drain->asked) {
        if (!drain->is_under_way)
            vec_push(&drains->under_way, drain);
        drain->is_under_way = true;
        drain->started_us = world->now_us;
        drain->tried_us = world->now_us - 1;
        look_again(drain, world->now_us);
    } else if (drain->is_under_way && !machine->cordoned_until_us) {
        if (machine->exists && drain->tried_us >= drain->started_us)
            report(drain, FORMAT("had not finished when the node was uncordoned at %g s", to_seconds(world->now_us)));
        end(drain);
    }
    drain->asked = machine->drains_asked;
}

void drains_order(struct drains *drains, struct machine *machine, struct drain_order order)
{
    machine_cordon(drains->world, machine, TIME_NEVER, true);
    struct drain *drain = drains->by_node.items[machine->node->id];
    if (drain->order.timer)
        event_queue_set(&drains->world->event_queue, drain->order.timer, drains->world->now_us, EVENT_TIMER,
                        drain->order.fire);
    drain->order = order;
}

bool drains_are_refused(const struct drains *drains, const struct machine *machine)
{
    FOR_EACH (placed, machine->node->pods)
        if (!placed->terminating && must_go(drains->by_node.items[machine->node->id], instance_of(placed->pod)))
            return true;
    return false;
}

size_t drains_finish(struct drains *drains)
{
    FOR_EACH (drain, drains->under_way)
        report(*drain, "did not finish");
    if (drains->unfinished > MOST_NAMED)
        warnings_add(&drains->world->warnings, "%zu more drains did not finish", drains->unfinished - MOST_NAMED);
    return drains->unfinished;
}

void drains_free(struct drains *drains)
{
    vec_free(&drains->by_node);
    vec_free(&drains->under_way);
}
