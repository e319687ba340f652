/* Updates a pod in place, and keeps everything that counts the pod's labels or requests in step. */
#include "base/check.h"
#include "world/internal/state.h"

static bool is_same_volume(const struct pod_volume *a, const struct pod_volume *b)
{
    return a->name == b->name && a->claim_name == b->claim_name && !a->claim_template == !b->claim_template &&
           a->claim_outlives_pod == b->claim_outlives_pod && a->disk.identity == b->disk.identity &&
           a->csi.driver == b->csi.driver && a->csi.handle == b->csi.handle;
}

static bool has_same_volumes(const struct pod_spec *a, const struct pod_spec *b)
{
    for (size_t i = 0; i < MIN(a->volumes.count, b->volumes.count); i++)
        if (!is_same_volume(&a->volumes.items[i], &b->volumes.items[i]))
            return false;
    return a->volumes.count == b->volumes.count;
}

bool instance_can_update(const struct pod_instance *instance, const struct pod_spec *spec)
{
    const struct pod_spec *old = instance_pod(instance)->spec;
    return spec->namespace == old->namespace && spec->scheduler_name == old->scheduler_name &&
           spec->priority == old->priority && spec->owner.type == old->owner.type &&
           spec->owner.kind == old->owner.kind && spec->owner.name == old->owner.name && spec->group == old->group &&
           spec->queue == old->queue && (old->gated || !spec->gated) && has_same_volumes(old, spec);
}

static void notify_update(struct world *world, struct pod_instance *instance, enum pod_event event)
{
    /* Nobody has heard of a pod that has yet to be submitted. */
    if (instance->phase == PHASE_BLOCKED)
        return;
    instance->update_sign = event == POD_EVENT_UPDATING ? -1 : 1;
    notify_pod(world, instance, event);
    instance->update_sign = 0;
}

static void update_waiting_pod(struct world *world, struct pod_instance *instance, const struct pod *updated)
{
    bool loses_gates = instance_pod(instance)->spec->gated && !updated->spec->gated;
    scheduler_update_pod(world->scheduler, &instance->queued, NULL, updated, world->now_us);
    /* A pod with gates is not yet a member of its gang. One that a quota keeps out joins when it is admitted. */
    if (loses_gates && updated->gang && !instance->gang_position && !instance_is_kept_out(instance))
        gangs_admit(instance);
    wait_reasons_note_pod(world, instance);
}

void world_update_pod(struct world *world, struct pod_instance *instance, const struct pod_spec *spec,
                      struct pod_requests requests)
{
    CHECK(instance->phase != PHASE_GONE && instance_can_update(instance, spec));
    struct pod *pod = &instance->queued.pod, updated = *pod;
    if (spec == pod->spec && memcmp(&requests, &pod->requests, sizeof requests) == 0)
        return;
    updated.spec = spec;
    updated.requests = requests;
    const char *refusal =
        instance->quota_state == QUOTA_CHARGED ? admission_refusal_of_resize(world, pod, &updated) : NULL;
    if (refusal) {
        refusals_note_pod(world, updated, refusal);
        return;
    }
    bool exists = instance->phase >= PHASE_WAITING;
    if (exists) {
        bounds_release_pod(world, pod);
        bounds_admit_pod(world, &updated);
    }
    if (failed(&world->error))
        return;
    notify_update(world, instance, POD_EVENT_UPDATING);
    if (exists && world->scheduling)
        scheduling_note_update(world->scheduling, &instance->queued, &updated);
    if (instance->phase == PHASE_WAITING)
        update_waiting_pod(world, instance, &updated);
    else if (exists && !instance->is_orphan)
        scheduler_update_pod(world->scheduler, &instance->queued, instance->node, &updated, world->now_us);
    else
        *pod = updated;
    notify_update(world, instance, POD_EVENT_UPDATED);
}
