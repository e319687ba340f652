/* Tells the observers and the modules of each change. */
#include "world/internal/state.h"

void world_observe(struct world *world, struct observer observer)
{
    vec_push(&world->observers, observer);
}

void notify_changing(struct world *world)
{
    FOR_EACH (observer, world->observers)
        if (observer->changing)
            observer->changing(observer->context, world->now_us);
}

/* Works out the bits of enum pod_condition that hold after the event. */
static unsigned conditions_of(const struct pod_instance *instance, enum pod_event event)
{
    bool is_over = event == POD_EVENT_INSTANCE_ENDED || instance->phase == PHASE_TERMINATING;
    bool returns =
        instance->resubmits && instance->outcome != OUTCOME_DELETED && instance->outcome != OUTCOME_COMPLETED;
    unsigned conditions =
        !instance->owned && !instance->is_unmanaged && event != POD_EVENT_GONE && (!is_over || returns)
            ? CONDITION_WANTED
            : 0;
    if (event >= POD_EVENT_INSTANCE_ENDED || instance->phase < PHASE_WAITING)
        return conditions;
    conditions |= CONDITION_EXISTS | (is_over ? 0 : CONDITION_ACTIVE);
    if (instance->phase == PHASE_RUNNING && instance->is_ready)
        conditions |= CONDITION_READY | (instance->is_node_down ? 0 : CONDITION_SERVING);
    return conditions;
}

void notify_pod(struct world *world, struct pod_instance *instance, enum pod_event event)
{
    instance->conditions_before = instance->conditions;
    if (!world->is_finished)
        instance->conditions = (uint8_t)conditions_of(instance, event);
    if (instance_pod(instance)->gang)
        gangs_note(world, instance, event);
    if (world->rejected_pods.count && event != POD_EVENT_SUBMITTED)
        kubelet_plan_retry(world);
    if (instance->quota_state)
        quotas_note(world, instance);
    bool ends_wait = instance->wait && (event == POD_EVENT_BOUND || event == POD_EVENT_INSTANCE_ENDED);
    if (ends_wait)
        wait_reasons_end_wait(world, instance);
    if (world->usage.is_on && contribution_change(instance, CONDITION_SERVING))
        usage_note_pod(world, instance);
    FOR_EACH (observer, world->observers)
        if (observer->pod_changed)
            observer->pod_changed(observer->context, instance, event, world->now_us);
    if (instance->conditions != instance->conditions_before || event == POD_EVENT_BOUND || instance->update_sign)
        FOR_EACH (running, world->pod_watchers)
            running->module->pod_changed(running->state, instance, event);
    if (ends_wait)
        wait_reasons_forget(world, instance);
}

void notify_machine(struct world *world, const struct machine *machine)
{
    if (world->rejected_pods.count)
        kubelet_plan_retry(world);
    if (world->usage.is_on)
        usage_note_node(world, machine->node);
    FOR_EACH (observer, world->observers)
        if (observer->machine_changed)
            observer->machine_changed(observer->context, machine, world->now_us);
    FOR_EACH (running, world->modules)
        if (running->module->machine_changed)
            running->module->machine_changed(running->state, machine);
}

void notify_gang(struct world *world, const struct gang_run *run)
{
    FOR_EACH (observer, world->observers)
        if (observer->gang_ended)
            observer->gang_ended(observer->context, run);
}

void world_note_replicas(struct world *world, symbol service, int64_t change)
{
    FOR_EACH (observer, world->observers)
        if (observer->replicas_changed)
            observer->replicas_changed(observer->context, service, change, world->now_us);
    for (size_t i = world->modules.count; i--;)
        if (world->modules.items[i].module->replicas_changed)
            world->modules.items[i].module->replicas_changed(world->modules.items[i].state, service);
}

void notify_scheduler_work(void *world, const struct scheduler_work *work)
{
    FOR_EACH (observer, ((struct world *)world)->observers)
        if (observer->scheduler_worked)
            observer->scheduler_worked(observer->context, work);
}

void notify_prefetch(struct world *world, const struct node *node)
{
    node_prefetch(node);
    FOR_EACH (observer, world->observers)
        if (observer->prefetch)
            observer->prefetch(observer->context, node);
}
