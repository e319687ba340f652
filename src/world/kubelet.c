/* Does the kubelet's part for a bound pod: the pod starts, becomes Ready and completes, and it stops when its node
 * goes down. This file also deletes the pods of a removed node, as gcOrphaned does in
 * pkg/controller/podgc/gc_controller.go. */
#include "cluster/locality.h"
#include "world/internal/state.h"

/* The pod garbage collector makes a pass this often. It deletes a node's pods if the node is missing, and was also
 * missing two passes before. */
#define COLLECTOR_PERIOD_US (20 * SECOND_US)

static void prefetch_completions(struct world *world);

static void on_completion(struct world *world, struct timer *timer)
{
    prefetch_completions(world);
    instance_end(world, TIMER_OWNER(timer, struct pod_instance, timer), OUTCOME_COMPLETED);
    world_note_progress(world);
}

/* Returns the pod whose completion is at this index of the event queue's heap, or NULL if that is another event. */
static const struct pod_instance *completing_at(const struct world *world, size_t index)
{
    struct timer *timer = index < world->event_queue.heap.count ? world->event_queue.heap.items[index].timer : NULL;
    const struct pod_instance *instance =
        timer && timer->fire == on_completion ? TIMER_OWNER(timer, struct pod_instance, timer) : NULL;
    return instance && instance->node ? instance : NULL;
}

/* A completion touches the pod, its node and the node's list of pods, which have all left the CPU's cache long ago.
 * So this prefetches them for the next few events. The node comes one event earlier, because it points to the list. */
static void prefetch_completions(struct world *world)
{
    for (size_t index = 0; index < 3; index++) {
        const struct pod_instance *instance = completing_at(world, index);
        if (instance)
            prefetch(instance->node, sizeof *instance->node);
        if (instance && !index) {
            prefetch(instance, sizeof *instance);
            notify_prefetch(world, instance->node);
        }
    }
}

void instance_fail(struct world *world, struct pod_instance *instance)
{
    /* A controller may go on making pods that fail. That counts as a loop once the window is over. */
    if (world->now_us >= scenario_sources_end_us(world->scenario))
        world_note_disruption(world, instance);
    instance->resubmits = false;
    instance_end(world, instance, OUTCOME_FAILED);
}

static void on_deadline(struct world *world, struct timer *timer)
{
    struct pod_instance *instance = TIMER_OWNER(timer, struct pod_instance, timer);
    const struct pod *pod = instance_pod(instance);
    warnings_add_once(&world->warnings, "pod's deadline",
                      "the pod %s/%s fails at %g s, by its activeDeadlineSeconds, and others may too",
                      pod->spec->namespace, pod->name, to_seconds(world->now_us));
    instance_fail(world, instance);
}

/* Returns when the pod's activeDeadlineSeconds are up. A pod that the trace ends has no deadline, and nor has one that
 * keeps running because the dump is shown as it is. Mirrors pkg/kubelet/active_deadline.go. */
static int64_t deadline_of(const struct world *world, const struct pod_instance *instance)
{
    int64_t deadline_us = instance_pod(instance)->spec->deadline_us;
    bool applies = deadline_us && !timer_is_set(&instance->fixed_end) &&
                   (instance->duration_us != TIME_NEVER || scenario_window_end_us(world->scenario));
    return applies ? time_after(instance->bound_us, deadline_us) : TIME_NEVER;
}

void instance_complete_at(struct world *world, struct pod_instance *instance, int64_t time_us)
{
    int64_t deadline_us = deadline_of(world, instance);
    if (time_us <= deadline_us) {
        event_queue_set(&world->event_queue, &instance->timer, time_us, EVENT_DEPARTURE, on_completion);
        return;
    }
    /* The pod keeps its resources, and its Job does not replace it, until its containers have stopped. */
    int64_t stopped_us =
        time_after(deadline_us, MIN(instance_pod(instance)->spec->grace_us, world->scenario->shutdown_us));
    event_queue_set(&world->event_queue, &instance->timer, MAX(MIN(stopped_us, time_us), world->now_us),
                    EVENT_DEPARTURE, on_deadline);
}

int64_t instance_run_time_us(const struct world *world, const struct pod_instance *instance)
{
    if (!instance_pod(instance)->input || instance->duration_us == TIME_NEVER)
        return instance->duration_us;
    struct locality_shares near = locality_shares_of(world->cluster, instance_pod(instance)->input, instance->node);
    struct slowdowns slowdowns = world->scenario->slowdowns;
    double extra_us =
        (double)instance->duration_us * (near.in_rack * (slowdowns.in_rack - 1) + near.remote * (slowdowns.remote - 1));
    return time_after(instance->duration_us, (int64_t)MIN(extra_us + 0.5, (double)TIME_LIMIT_US));
}

/* Makes the pod Ready, unless it is broken, and schedules its completion. For a member of a gang, gangs.c schedules the
 * completion. */
static void run(struct world *world, struct pod_instance *instance)
{
    if (world->images.sizes.table)
        images_note_start(world, instance);
    instance->is_ready = !readiness_is_broken(instance->readiness);
    instance_complete_at(world, instance,
                         instance->gang_position ? TIME_NEVER
                                                 : time_after(world->now_us, instance_run_time_us(world, instance)));
}

static void on_started(struct world *world, struct timer *timer)
{
    struct pod_instance *instance = TIMER_OWNER(timer, struct pod_instance, timer);
    run(world, instance);
    notify_pod(world, instance, POD_EVENT_CHANGED);
}

void instance_shorten_deadline(struct world *world, struct pod_instance *instance)
{
    struct timer *timer = &instance->timer;
    /* A pod that is starting or whose node is down gets its deadline when it next runs. */
    if (instance->is_node_down || (timer_is_set(timer) && timer->fire == on_started))
        return;
    int64_t end_us = event_queue_time_of(&world->event_queue, timer);
    if (deadline_of(world, instance) < end_us)
        instance_complete_at(world, instance, end_us);
}

static void boot(struct world *world, struct pod_instance *instance, int64_t startup_us)
{
    instance->is_ready = false;
    if (instance->awaits_disk)
        instance_complete_at(world, instance, TIME_NEVER);
    else if (startup_us)
        event_queue_set(&world->event_queue, &instance->timer, time_after(world->now_us, startup_us), EVENT_DEPARTURE,
                        on_started);
    else
        run(world, instance);
}

void instance_start(struct world *world, struct pod_instance *instance, struct node *node, int64_t startup_us)
{
    instance->node = node;
    instance->bound_us = instance->node_down_us = world->now_us;
    instance->waited_us += world->now_us - instance->arrived_us;
    instance->phase = PHASE_RUNNING;
    instance->first_bound_us = instance->was_placed ? instance->first_bound_us : world->now_us;
    instance->was_placed = true;
    instance->is_ready = false;
    instance->is_node_down = world->failed_machines && world->machines.items[node->id]->failed;
    instance->awaits_disk = false;
    if (instance_pod(instance)->spec->volumes.count)
        attachments_acquire(world, instance);
    if (!instance->is_node_down)
        boot(world, instance, startup_us);
    notify_pod(world, instance, POD_EVENT_BOUND);
}

void instance_boot_again(struct world *world, struct pod_instance *instance)
{
    boot(world, instance, instance->startup_us);
    notify_pod(world, instance, POD_EVENT_CHANGED);
}

void instance_halt(struct world *world, struct pod_instance *instance)
{
    if (instance->is_node_down)
        return;
    instance->is_node_down = true;
    instance->node_down_us = world->now_us;
    timer_cancel(&instance->timer);
    notify_pod(world, instance, POD_EVENT_CHANGED);
    if (instance->phase == PHASE_TERMINATING && instance->resubmits) {
        instance->ended_us = world->now_us;
        instance_pass_on(world, instance);
    }
}

void instance_mark_unready(struct world *world, struct pod_instance *instance)
{
    instance->is_ready = false;
    notify_pod(world, instance, POD_EVENT_CHANGED);
}

void instance_lose(struct world *world, struct pod_instance *instance)
{
    instance_end(world, instance, instance->phase == PHASE_TERMINATING ? instance->outcome : OUTCOME_LOST);
}

/* The pod's node is up again. A long-running pod restarts in place. A pod that was meant to finish is lost, and so
 * is a trace's pod that has no controller. */
void instance_resume(struct world *world, struct pod_instance *instance)
{
    enum owner_type owner = instance_pod(instance)->spec->owner.type;
    if (instance->phase == PHASE_TERMINATING || instance->duration_us != TIME_NEVER || owner == OWNER_JOB ||
        (owner == OWNER_NONE && instance->is_traced)) {
        instance_lose(world, instance);
        return;
    }
    instance->is_node_down = false;
    instance_boot_again(world, instance);
}

static void on_collected(struct world *world, struct timer *timer)
{
    instance_lose(world, TIMER_OWNER(timer, struct pod_instance, timer));
}

int64_t instance_orphan(struct world *world, struct pod_instance *instance)
{
    int64_t collection_us = (world->now_us / COLLECTOR_PERIOD_US + 3) * COLLECTOR_PERIOD_US;
    instance_halt(world, instance);
    instance_leave_node(world, instance);
    instance->is_orphan = true;
    instance_mark_unready(world, instance);
    event_queue_set(&world->event_queue, &instance->timer, collection_us, EVENT_DEPARTURE, on_collected);
    return collection_us;
}
