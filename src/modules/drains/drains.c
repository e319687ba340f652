/* The drains module evicts the pods of the nodes that are being drained, and tries again every 5 s while a budget
 * refuses. Mirrors k8s.io/kubectl/pkg/drain/drain.go, evictPods. */
#include "modules/drains/drains.h"

#include "modules/budgets/budgets.h"
#include "modules/module.h"

#define RETRY_PERIOD_US (5 * SECOND_US)

enum { MAX_WARNINGS = 10 };

struct drains {
    struct world *world;
    struct budgets *budgets;
    VEC(struct drain *) by_node, under_way; /* A node that was never drained has NULL. */
    size_t unfinished;
    uint64_t budgets_seen; /* The budgets' version at the last change to a pod. */
};

struct drain {
    struct drains *drains;
    const struct machine *machine;
    uint32_t asked; /* The machine's drains_asked, as last seen. */
    bool is_under_way;
    int64_t started_us, tried_us, due_us;
    struct drain_order order;
    struct timer timer;
};

/* kubectl lists the node's pods once, so a pod that tolerates the cordon and is bound later may stay. */
static bool must_go(const struct drain *drain, const struct pod_instance *instance)
{
    return !instance_pod(instance)->spec->is_node_agent && instance->bound_us <= drain->started_us;
}

/* Counts the drain as unfinished, and warns of it with the reason. */
static void report(struct drain *drain, const char *what_happened)
{
    struct drains *drains = drain->drains;
    instance_array instances = machine_pods(drain->machine);
    g_autoptr(GString) why = g_string_new(NULL);
    bool is_stuck = false;
    FOR_EACH (instance, instances) {
        is_stuck |= must_go(drain, *instance) && (*instance)->is_node_down;
        if (must_go(drain, *instance) && (*instance)->phase == PHASE_RUNNING && !why->len)
            budgets_allow_eviction(drains->budgets, *instance, why);
    }
    vec_free(&instances);
    if (drains->unfinished++ < MAX_WARNINGS)
        warnings_add(world_warnings(drains->world), "the drain of %s, begun at %g s, %s: %s",
                     drain->machine->node->name, to_seconds(drain->started_us), what_happened,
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
        world_set_timer(drains->world, drain->order.timer, world_now_us(drains->world), EVENT_TIMER, drain->order.fire);
    drain->order = (struct drain_order){TIME_NEVER};
}

static void on_due(struct world *world, struct timer *timer);

/* Makes sure that on_due runs no later than this time. */
static void look_again(struct drain *drain, int64_t time_us)
{
    if (timer_is_set(&drain->timer) && drain->due_us <= time_us)
        return;
    drain->due_us = time_us;
    world_set_timer(drain->drains->world, &drain->timer, time_us, EVENT_TIMER, on_due);
}

/* Returns the time of the next retry. They are a whole number of periods after the drain's start. */
static int64_t next_try_us(const struct drain *drain)
{
    int64_t from_us = MAX(world_now_us(drain->drains->world), drain->tried_us + 1);
    return drain->started_us + (from_us - drain->started_us + RETRY_PERIOD_US - 1) / RETRY_PERIOD_US * RETRY_PERIOD_US;
}

/* Evicts the pods that may go, and ends the drain if none is left. A retry that is sure to be refused is not
 * scheduled, so a blocked drain does not keep the run going. */
static void on_due(struct world *world, struct timer *timer)
{
    struct drain *drain = TIMER_OWNER(timer, struct drain, timer);
    bool forces = world_now_us(world) >= drain->order.force_us,
         tries = forces || next_try_us(drain) == world_now_us(world), is_done = true, is_refused = false;
    instance_array instances = machine_pods(drain->machine);
    drain->tried_us = tries ? world_now_us(world) : drain->tried_us;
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
            world_evict_pod(world, *instance,
                            MIN(instance_pod(*instance)->spec->grace_us,
                                drain->order.max_grace_us ? drain->order.max_grace_us : TIME_NEVER));
        else if (is_allowed)
            look_again(drain, next_try_us(drain));
    }
    vec_free(&instances);
    if (is_done)
        end(drain);
    else if (!forces && is_refused)
        look_again(drain, drain->order.force_us);
}

/* Something has happened that may let a refused eviction pass. */
static void retry(void *state)
{
    FOR_EACH (drain, ((struct drains *)state)->under_way)
        look_again(*drain, next_try_us(*drain));
}

static void pod_changed(void *state, const struct pod_instance *instance, enum pod_event event)
{
    struct drains *drains = state;
    if (!drains->under_way.count)
        return;
    struct drain *own = instance->node ? drains->by_node.items[instance->node->id] : NULL;
    if (own && own->is_under_way && condition_change(instance, CONDITION_EXISTS) < 0)
        look_again(own, world_now_us(drains->world));
    if (budgets_version(drains->budgets) != drains->budgets_seen)
        retry(drains);
    drains->budgets_seen = budgets_version(drains->budgets);
}

static bool object_changed(void *state, const struct object *object, bool is_deleted)
{
    retry(state);
    return false;
}

static void machine_changed(void *state, const struct machine *machine)
{
    struct drains *drains = state;
    struct world *world = drains->world;
    vec_cover(&drains->by_node, machine->node->id);
    struct drain **slot = &drains->by_node.items[machine->node->id];
    if (!*slot && !machine->drains_asked)
        return;
    *slot =
        *slot ? *slot
              : arena_copy(world_arena(world), &(struct drain){drains, machine, .order = {TIME_NEVER}}, sizeof **slot);
    struct drain *drain = *slot;
    if (machine->drains_asked > drain->asked) {
        if (!drain->is_under_way)
            vec_push(&drains->under_way, drain);
        drain->is_under_way = true;
        drain->started_us = world_now_us(world);
        drain->tried_us = world_now_us(world) - 1;
        look_again(drain, world_now_us(world));
    } else if (drain->is_under_way && !machine->cordoned_until_us) {
        if (machine->exists && drain->tried_us >= drain->started_us)
            report(drain,
                   FORMAT("had not finished when the node was uncordoned at %g s", to_seconds(world_now_us(world))));
        end(drain);
    }
    drain->asked = machine->drains_asked;
}

void drains_order(struct drains *drains, struct machine *machine, struct drain_order order)
{
    world_cordon_node(drains->world, machine, TIME_NEVER, true);
    struct drain *drain = drains->by_node.items[machine->node->id];
    if (drain->order.timer)
        world_set_timer(drains->world, drain->order.timer, world_now_us(drains->world), EVENT_TIMER, drain->order.fire);
    drain->order = order;
}

bool drains_are_refused(const struct drains *drains, const struct machine *machine)
{
    FOR_EACH (placed, machine->node->pods)
        if (!placed->terminating && must_go(drains->by_node.items[machine->node->id], instance_of(placed->pod)))
            return true;
    return false;
}

static void init(void *state, const void *settings, struct world *world)
{
    *(struct drains *)state = (struct drains){world, budgets_of(world)};
}

static void finish(void *state)
{
    struct drains *drains = state;
    FOR_EACH (drain, drains->under_way)
        report(*drain, "did not finish");
    if (drains->unfinished > MAX_WARNINGS)
        warnings_add(world_warnings(drains->world), "%zu more drains did not finish",
                     drains->unfinished - MAX_WARNINGS);
}

static void report_metrics(void *state, double *metrics, struct results *results)
{
    metrics[0] = (double)((struct drains *)state)->unfinished;
}

static void stop(void *state)
{
    struct drains *drains = state;
    vec_free(&drains->by_node);
    vec_free(&drains->under_way);
}

static const struct module_metric metrics[] = {
    {{"drains_unfinished", "Drains unfinished", UNIT_NODES, LOWER_IS_BETTER, TOTAL_OVER_TIME, .is_whole_run = true}},
    {{0}},
};

static void replicas_changed(void *state, symbol workload)
{
    retry(state);
}

const struct module module_drains = {
    .name = "drains",
    .metrics = metrics,
    .summary = {"Drains", "{drains_unfinished} did not finish; see the warnings"},
    .state_size = sizeof(struct drains),
    .init = init,
    .pod_changed = pod_changed,
    .machine_changed = machine_changed,
    .replicas_changed = replicas_changed,
    .object_changed = object_changed,
    .finish = finish,
    .report = report_metrics,
    .stop = stop,
};

struct drains *drains_of(const struct world *world)
{
    return world_module_state(world, &module_drains);
}
