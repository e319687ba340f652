/* Charges the pods' waits to reasons, by running the filters for one pod of each class. See internal/wait_reasons.h. */
#include "world/internal/wait_reasons.h"

#include "sched/pipeline.h"
#include "world/internal/state.h"

/* Checking every class after every change would take quadratic time with a large backlog. So the work has a budget,
 * in units of about one block of nodes filtered. Each change earns one unit. A run may borrow up to DEBT_LIMIT
 * units, so a small run never runs short. A large run checks its classes in turn, and notices a new reason a little
 * late. */
enum {
    DEBT_LIMIT = 100000,
    FILTERING_COST = 12, /* The fixed cost of one run of the filters, on top of its blocks. */
    PODS_PER_UNIT = 8,
    /* If nothing changes for this fraction of the run so far, all classes are checked, whatever the budget. */
    LONG_QUIET_DIVISOR = 16,
};

static const char reason_next_attempt[] = "the scheduler has not got to it";

/* The waiting pods that the filters cannot tell apart. */
struct waiting_class {
    uint64_t key;
    size_t index;
    VEC(struct pod_instance *) pods;
    const char *filter_reason; /* Why no node fitted at the last check, or NULL if one did. */
    bool is_uniform;           /* Every pod of the class is being charged to that reason. */
};

static bool is_same(const char *a, const char *b)
{
    return a == b || g_strcmp0(a, b) == 0;
}

static void charge_until(const struct world *world, struct wait *wait, int64_t time_us)
{
    struct wait_charge *charge = &wait->charges.items[wait->current];
    charge->total_us += time_us - wait->since_us;
    charge->in_window_us += MAX(MIN(time_us, scenario_window_end_us(world->scenario)) - wait->since_us, 0);
    wait->since_us = time_us;
}

static void set_reason(const struct world *world, struct wait *wait, const char *reason, int64_t from_us)
{
    if (wait->charges.count && is_same(wait->charges.items[wait->current].reason, reason))
        return;
    if (wait->charges.count)
        charge_until(world, wait, MAX(from_us, wait->since_us));
    wait->current = 0;
    while (wait->current < wait->charges.count && !is_same(wait->charges.items[wait->current].reason, reason))
        wait->current++;
    if (wait->current == wait->charges.count)
        vec_push(&wait->charges, (struct wait_charge){reason});
}

/* If no node fits the pod, that is its reason, even if something else also holds it back. */
static const char *reason_of(const struct queued_pod *queued, const char *filter_reason)
{
    if (queued->queue_state == QUEUE_STATE_PERMIT)
        return queued->pod.gang ? REASON_REST_OF_GANG : "a Permit plugin has not allowed it yet";
    return filter_reason ? filter_reason : queued->hold_reason ? queued->hold_reason : reason_next_attempt;
}

/* Returns why no node fits the class, or NULL. A pod that waits at Permit is already assumed on a node and would be
 * counted twice, so another pod represents the class. */
static const char *run_filters(const struct waiting_class *class)
{
    FOR_EACH (instance, class->pods)
        if ((*instance)->queued.queue_state != QUEUE_STATE_PERMIT)
            return pipeline_why_no_node_fits((*instance)->queued.pipeline, instance_pod(*instance),
                                             (*instance)->queued.nominated);
    return NULL;
}

static void leave_class(struct wait_reasons *reasons, struct wait *wait)
{
    struct waiting_class *class = g_steal_pointer(&wait->class);
    if (!class)
        return;
    class->pods.items[wait->index] = class->pods.items[--class->pods.count];
    class->pods.items[wait->index]->wait->index = wait->index;
    if (class->pods.count)
        return;
    reasons->classes.items[class->index] = reasons->classes.items[--reasons->classes.count];
    reasons->classes.items[class->index]->index = class->index;
    map_remove(&reasons->by_class, class->key);
    vec_free(&class->pods);
    g_free(class);
}

/* Returns the pod's first reason. If an attempt on the pod has just failed, its reason is up to date and saves
 * running the filters. */
static const char *join_class(struct wait_reasons *reasons, struct pod_instance *instance)
{
    const struct queued_pod *queued = &instance->queued;
    uint64_t key = pod_class(&queued->pod);
    struct waiting_class *class = map_get(&reasons->by_class, key);
    if (!class) {
        class = g_memdup2(&(struct waiting_class){key, reasons->classes.count}, sizeof *class);
        map_put(&reasons->by_class, key, class);
        vec_push(&reasons->classes, class);
    }
    instance->wait->class = class;
    instance->wait->index = class->pods.count;
    vec_push(&class->pods, instance);
    const char *failure = queued->hold_reason ? NULL : queued->wait_reason;
    if (class->pods.count == 1)
        class->filter_reason = failure ? failure : run_filters(class);
    const char *reason = reason_of(queued, failure ? failure : class->filter_reason);
    class->is_uniform &= !queued->pod.gang && is_same(reason, class->filter_reason);
    return reason;
}

static struct wait *begin_wait(struct wait_reasons *reasons, int64_t now_us)
{
    struct wait *wait = reasons->free_list;
    if (wait)
        reasons->free_list = wait->next_free;
    else
        vec_push(&reasons->all, wait = g_new0(struct wait, 1));
    wait->charges.count = 0;
    wait->since_us = now_us;
    return wait;
}

static void admit_newcomer(struct world *world, struct pod_instance *instance)
{
    struct wait_reasons *reasons = &world->wait_reasons;
    const struct queued_pod *queued = &instance->queued;
    if (instance->phase != PHASE_WAITING)
        return;
    instance->wait = instance->wait ? instance->wait : begin_wait(reasons, world->now_us);
    leave_class(reasons, instance->wait);
    bool is_kept_out = !queued->pipeline || queued->queue_state == QUEUE_STATE_GATED;
    set_reason(world, instance->wait,
               !is_kept_out          ? join_class(reasons, instance)
               : queued->hold_reason ? queued->hold_reason
                                     : queued->wait_reason,
               world->now_us);
}

/* Updates the reasons of the class's pods, and returns the cost. The cluster has not changed since `changed_us`, so
 * a new reason counts from then. */
static int64_t check_class(struct world *world, struct waiting_class *class)
{
    const char *filter_reason = run_filters(class);
    /* The two engines rebuild the columns at different moments. Refreshing them here makes the cost the same in
     * both. */
    cluster_refresh(world->cluster);
    int64_t cost = FILTERING_COST + (int64_t)world->cluster->columns.blocks;
    if (class->is_uniform && is_same(filter_reason, class->filter_reason))
        return cost;
    class->filter_reason = filter_reason;
    class->is_uniform = filter_reason != NULL;
    FOR_EACH (instance, class->pods) {
        const char *reason = reason_of(&(*instance)->queued, filter_reason);
        set_reason(world, (*instance)->wait, reason, world->wait_reasons.changed_us);
        class->is_uniform &= !instance_pod(*instance)->gang && reason == filter_reason;
    }
    return cost + (int64_t) class->pods.count / PODS_PER_UNIT;
}

void wait_reasons_note_pod(struct world *world, struct pod_instance *instance)
{
    vec_push(&world->wait_reasons.newcomers, instance);
}

void wait_reasons_update(struct world *world, int64_t next_us)
{
    struct wait_reasons *reasons = &world->wait_reasons;
    FOR_EACH (instance, reasons->newcomers)
        admit_newcomer(world, *instance);
    uint64_t version = world->cluster->version + world->cluster->hold_changes;
    if (version != reasons->version || reasons->newcomers.count) {
        reasons->version = version;
        reasons->changed_us = world->now_us;
        reasons->stale = reasons->classes.count;
        reasons->debt = MAX(reasons->debt - 1, 0);
    }
    reasons->newcomers.count = 0;
    bool ignores_budget = next_us - reasons->changed_us >= MAX(reasons->changed_us / LONG_QUIET_DIVISOR, SECOND_US);
    for (; reasons->stale && reasons->classes.count && reasons->debt < DEBT_LIMIT; reasons->stale--)
        reasons->debt += check_class(world, reasons->classes.items[reasons->cursor++ % reasons->classes.count]);
    for (; reasons->stale && reasons->classes.count && ignores_budget; reasons->stale--)
        check_class(world, reasons->classes.items[reasons->cursor++ % reasons->classes.count]);
}

/* A pod that is still waiting when the run finishes is charged only until the end of the window. */
void wait_reasons_end_wait(struct world *world, struct pod_instance *instance)
{
    struct wait *wait = instance->wait;
    int64_t window_end_us = scenario_window_end_us(world->scenario);
    leave_class(&world->wait_reasons, wait);
    int64_t run_end_us = window_end_us != TIME_NEVER ? window_end_us : world->wait_reasons.changed_us;
    charge_until(world, wait, world->is_finished ? MAX(run_end_us, wait->since_us) : world->now_us);
    FOR_EACH (charge, wait->charges)
        charge->total_us = world->is_finished ? charge->in_window_us : charge->total_us;
    const struct wait_charge *longest = &wait->charges.items[wait->current];
    FOR_EACH (charge, wait->charges)
        longest = charge->total_us > longest->total_us ? charge : longest;
    instance->main_wait_reason = longest->reason;
}

wait_charge_list instance_wait_charges(const struct pod_instance *instance)
{
    return instance->wait ? (wait_charge_list){instance->wait->charges.items, instance->wait->charges.count}
                          : (wait_charge_list){0};
}

void wait_reasons_forget(struct world *world, struct pod_instance *instance)
{
    instance->wait->next_free = world->wait_reasons.free_list;
    world->wait_reasons.free_list = g_steal_pointer(&instance->wait);
}

void wait_reasons_free(struct wait_reasons *reasons)
{
    FOR_EACH (class, reasons->classes) {
        vec_free(&(*class)->pods);
        g_free(*class);
    }
    FOR_EACH (wait, reasons->all) {
        vec_free(&(*wait)->charges);
        g_free(*wait);
    }
    vec_free(&reasons->newcomers);
    vec_free(&reasons->classes);
    vec_free(&reasons->all);
    map_free(&reasons->by_class);
}
