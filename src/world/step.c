/* The main loop's step. It plays one instant: first the events that are due, and then the scheduler's work. */
#include "base/check.h"
#include "world/internal/state.h"

static enum event_kind kind_of(const struct trace_event *event)
{
    return event->kind >= TRACE_POD_UPDATE   ? EVENT_ARRIVAL
           : event->kind == TRACE_POD_DELETE ? EVENT_DEPARTURE
                                             : EVENT_NODE_CHANGE;
}

static void apply_trace_event(struct world *world, const struct trace_event *event)
{
    world_note_progress(world);
    if (event->kind == TRACE_POD)
        instance_arrive(world, event);
    else if (event->kind == TRACE_POD_DELETE)
        names_delete(world, event->namespace, event->name);
    else if (event->kind == TRACE_POD_UPDATE)
        apply_traced_update(world, event);
    else
        world_apply_node_event(world, event);
}

/* Merges the timers and the trace's rows that are due. Within one kind of event, the timers go first. */
static void apply_due_events(struct world *world)
{
    while (!failed(&world->error)) {
        const struct trace_event *event =
            world->next_event && world->next_event->time_us == world->now_us ? world->next_event : NULL;
        struct timer *timer =
            event_queue_take(&world->event_queue, world->now_us, event ? kind_of(event) : EVENT_TIMER);
        if (!timer && !event && !world->early_deletions.count)
            return;
        notify_changing(world);
        if (timer) {
            timer->fire(world, timer);
        } else if (event) {
            apply_trace_event(world, event);
            world->next_event = world->feed->next(world->feed);
        } else {
            names_delete_newcomers(world);
        }
    }
}

/* Carries out what the scheduler proposes: a binding, or the preemption of some victims. */
static void commit(struct world *world, const struct proposal *proposal)
{
    if (proposal->kind == PROPOSAL_BIND) {
        if (world->scenario->checks_invariants)
            world_check_binding(proposal);
        struct pod_instance *instance = instance_of(&proposal->queued->pod);
        instance_start(world, instance, proposal->node, instance->startup_us);
        scheduler_confirm_binding(world->scheduler, proposal, world->now_us);
        return;
    }
    FOR_EACH (victim, *proposal->victims) {
        struct pod_instance *instance = instance_of(*victim);
        if (instance->phase == PHASE_RUNNING)
            world_note_disruption(world, instance);
        instance_terminate(world, instance, OUTCOME_PREEMPTED, (*victim)->spec->grace_us);
    }
}

static bool propose(struct world *world, struct proposal *proposal)
{
    return world->scheduling ? scheduling_propose(world->scheduling, world->now_us, proposal)
                             : scheduler_propose(world->scheduler, world->now_us, proposal);
}

void run_scheduler(struct world *world)
{
    for (struct proposal proposal; !failed(&world->error) && propose(world, &proposal);) {
        notify_prefetch(world, proposal.node);
        notify_changing(world);
        commit(world, &proposal);
        apply_due_events(world);
    }
}

bool world_will_attempt(const struct world *world, const struct queued_pod *queued)
{
    if (queued->queue_state == QUEUE_STATE_JOB_QUEUE || queued->queue_state == QUEUE_STATE_TRANSACTION)
        return scheduling_next_timer_us(world->scheduling) != TIME_NEVER;
    return queued->queue_state == QUEUE_STATE_BATCH && scheduler_next_timer_us(world->scheduler, true) != TIME_NEVER;
}

/* Updates the resources that the architecture's schedulers have locked. Observers are told first if they differ. */
static void count_locked(struct world *world)
{
    struct resources locked = scheduling_locked(world->scheduling);
    if (!resources_cover(locked, world->locked) || !resources_cover(world->locked, locked))
        notify_changing(world);
    world->locked = locked;
}

/* Whether the scheduler is in an endless loop; see base/loop_guard.h. */
static bool is_in_endless_loop(const struct world *world)
{
    return world->scheduling ? scheduling_is_in_endless_loop(world->scheduling, world->now_us)
                             : scheduler_is_in_endless_loop(world->scheduler, world->now_us);
}

/* Returns the time of the next event of any kind, or TIME_NEVER. If only the timers of a scheduler in an endless
 * loop are left, and the run has no time limit, those timers are ignored. */
static int64_t next_instant_us(struct world *world)
{
    int64_t traced_us = world->next_event ? world->next_event->time_us : TIME_NEVER;
    int64_t queued_us = event_queue_next_us(&world->event_queue, traced_us), next_us = MIN(queued_us, traced_us);
    bool gives_up = next_us == TIME_NEVER && world->scenario->until_us == TIME_NEVER && is_in_endless_loop(world);
    if (world->scheduling && !gives_up)
        next_us = MIN(next_us, scheduling_next_timer_us(world->scheduling));
    bool last = next_us == TIME_NEVER || next_us > world->scenario->until_us;
    int64_t tick_us = world->usage.is_on ? usage_plan(world, next_us) : TIME_NEVER;
    if (gives_up)
        return tick_us;
    int64_t timer_us = scheduler_next_timer_us(world->scheduler, last);
    return MIN(MIN(next_us, tick_us), timer_us);
}

bool world_step(struct world *world)
{
    int64_t next_us = world->has_stepped ? next_instant_us(world) : 0;
    if (world->has_stepped)
        wait_reasons_update(world, next_us > world->scenario->until_us ? TIME_NEVER : next_us);
    if (next_us == TIME_NEVER || next_us > world->scenario->until_us || !bounds_allow_time(world, next_us))
        return false;
    CHECK(next_us > world->now_us || !world->has_stepped);
    world->now_us = world->cluster->now_us = next_us;
    world->has_stepped = true;
    world->is_scheduling = false;
    if (world->images.pulls.count)
        images_report(world);
    apply_due_events(world);
    if (failed(&world->error))
        return false;
    if (world->usage.is_on)
        usage_tick(world);
    world->is_scheduling = true;
    scheduler_run_timers(world->scheduler, world->now_us);
    run_scheduler(world);
    if (failed(&world->error))
        return false;
    if (world->scheduling)
        count_locked(world);
    if (world->gangs.created)
        gangs_count_assumed(world);
    if (world->scenario->checks_invariants)
        world_check(world);
    return true;
}
