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
    bool ends_sooner = spec->deadline_us && (!pod->spec->deadline_us || spec->deadline_us < pod->spec->deadline_us);
    notify_update(world, instance, POD_EVENT_UPDATING);
    if (exists && world->scheduling)
        scheduling_note_update(world->scheduling, &instance->queued, &updated);
    if (instance->phase == PHASE_WAITING)
        update_waiting_pod(world, instance, &updated);
    else if (exists && !instance->is_orphan)
        scheduler_update_pod(world->scheduler, &instance->queued, instance->node, &updated, world->now_us);
    else
        *pod = updated;
    if (ends_sooner && instance->phase == PHASE_RUNNING)
        instance_shorten_deadline(world, instance);
    notify_update(world, instance, POD_EVENT_UPDATED);
}

/* Returns the requests that a trace's update gives the pod. */
static struct pod_requests updated_requests(const struct world *world, const struct pod *pod, struct trace_event event)
{
    event.spec = event.keeps_spec ? pod->spec : event.spec;
    struct pod_requests requests = scenario_requests(world->scenario, event.spec, trace_event_requests(&event));
    if (event.keeps_spec && event.millicpu == FROM_SPEC)
        requests.cpu = pod->requests.cpu;
    if (event.keeps_spec && event.memory_bytes == FROM_SPEC)
        requests.memory = pod->requests.memory;
    /* Kubernetes cannot resize a pod's GPUs. */
    requests.gpu_milli = pod->requests.gpu_milli;
    return requests;
}

void apply_traced_update(struct world *world, const struct trace_event *event)
{
    struct pod_instance *instance = names_find(world, trace_event_namespace(event), event->name);
    if (!instance)
        return;
    const struct pod *pod = instance_pod(instance);
    const struct pod_spec *spec = event->keeps_spec ? pod->spec : event->spec;
    bool is_allowed = instance_can_update(instance, spec);
    /* A recorded update may be of the pod's replacement, which can differ in any way. Then only its requests count. */
    if (is_allowed || world->scenario->workload->is_recorded)
        world_update_pod(world, instance, is_allowed ? spec : pod->spec, updated_requests(world, pod, *event));
    else
        error_at(&world->error, (struct where){0}, "delete the pod, and let another arrive",
                 "the update of the pod %s/%s at %g s changes what Kubernetes cannot: its owner, priority, scheduler, "
                 "group, queue or volumes, or it adds a scheduling gate",
                 pod->spec->namespace, pod->name, to_seconds(world->now_us));
}
