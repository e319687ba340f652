#include "world/state.h"

void world_observe(struct world *world, struct observer observer)
{
    vec_push(&world->observers, observer);
}

void world_changing(struct world *world)
{
    FOR_EACH (observer, world->observers)
        if (observer->changing)
            observer->changing(observer->context, world->now_us);
}

static unsigned vitals_of(const struct life *life, enum news news)
{
    bool is_over = news == NEWS_LIFE_ENDED || life->phase == PHASE_TERMINATING;
    bool returns = life->resubmits && life->outcome != OUTCOME_DELETED && life->outcome != OUTCOME_COMPLETED;
    unsigned vitals =
        !life->member && !life->is_unmanaged && news != NEWS_POD_GONE && (!is_over || returns) ? VITAL_WANTED : 0;
    if (news >= NEWS_LIFE_ENDED || life->phase < PHASE_WAITING)
        return vitals;
    vitals |= VITAL_EXISTS | (is_over ? 0 : VITAL_ACTIVE);
    if (life->phase == PHASE_RUNNING && life->is_ready)
        vitals |= VITAL_READY | (life->is_halted ? 0 : VITAL_SERVING);
    return vitals;
}

void world_tell(struct world *world, struct life *life, enum news news)
{
    life->vitals_before = life->vitals;
    if (!world->is_closed)
        life->vitals = (uint8_t)vitals_of(life, news);
    if (life_pod(life)->gang)
        gangs_note(world, life, news);
    if (life->quota_standing)
        quotas_note(world, life);
    bool ends_wait = life->wait && (news == NEWS_BOUND || news == NEWS_LIFE_ENDED);
    if (ends_wait)
        wait_reasons_end_wait(world, life);
    if (world->consumption.is_on && life_gained(life, VITAL_SERVING))
        consumption_note_pod(world, life);
    FOR_EACH (observer, world->observers)
        if (observer->pod_changed)
            observer->pod_changed(observer->context, life, news, world->now_us);
    if (ends_wait)
        wait_reasons_forget(world, life);
}

void world_tell_machine(struct world *world, const struct machine *machine)
{
    if (world->consumption.is_on)
        consumption_note_node(world, machine->node);
    FOR_EACH (observer, world->observers)
        if (observer->machine_changed)
            observer->machine_changed(observer->context, machine, world->now_us);
}

void world_tell_gang(struct world *world, const struct gang_run *run)
{
    FOR_EACH (observer, world->observers)
        if (observer->gang_ended)
            observer->gang_ended(observer->context, run);
}

void world_tell_replicas(struct world *world, symbol service, int64_t change)
{
    FOR_EACH (observer, world->observers)
        if (observer->replicas_changed)
            observer->replicas_changed(observer->context, service, change, world->now_us);
}

void world_tell_effort(void *world, const struct effort *effort)
{
    FOR_EACH (observer, ((struct world *)world)->observers)
        if (observer->effort_made)
            observer->effort_made(observer->context, effort);
}

void world_expect(struct world *world, const struct node *node)
{
    node_prefetch(node);
    FOR_EACH (observer, world->observers)
        if (observer->expect)
            observer->expect(observer->context, node);
}
