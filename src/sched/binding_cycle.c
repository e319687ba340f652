/* Binds an assumed pod, or takes it off its node again. Mirrors bindingCycle and handleBindingCycleError in
 * pkg/scheduler/schedule_one.go. Binding takes no simulated time. */
#include "model/gang.h"
#include "sched/scheduler_parts.h"

/* Runs Unreserve and forgets the pod. The other pods are woken before this one is requeued, so that it is not woken by
 * its own departure. */
static void unassume(struct scheduler *scheduler, const struct assumed_pod *assumed, bool requeue, int64_t now_us)
{
    struct queued_pod *queued = assumed->queued;
    pipeline_unreserve(queued->pipeline, &queued->pod, assumed->node);
    cluster_remove_pod(scheduler->cluster, assumed->node, &queued->pod);
    queued->queue_state = QUEUE_STATE_NONE;
    progress_note_doubtful(&scheduler->progress);
    queue_note_freed(scheduler->queue, assumed->node, INT32_MAX);
    queue_wake(scheduler->queue,
               &(struct cluster_event){EVENT_POD_GONE, assumed->node, &queued->pod,
                                       .was_just_assumed = assumed->since_us == now_us},
               INT32_MAX, now_us);
    scheduler_announce_nomination_ended(scheduler, &queued->pod, assumed->was_nominated, now_us);
    if (!requeue)
        return;
    loop_guard_count(&scheduler->rejections, &scheduler->progress);
    queued->was_assumed = true;
    const struct gang *gang = queued->pod.gang;
    queued_pod_hold(queued,
                    !gang                                  ? "rejected after a node was reserved"
                    : gang->spec->origin == GANG_NOT_FOUND ? REASON_NO_GROUP
                                                           : REASON_REST_OF_GANG,
                    scheduler->cluster);
    if (queued->has_one_attempt)
        queued->queue_state = QUEUE_STATE_GATED;
    else if (scheduler->batch)
        batch_add(scheduler->batch, queued);
    else
        queue_fail(scheduler->queue, queued, (struct failure){.rejectors = assumed->awaited}, now_us);
}

static struct assumed_pod stop_waiting(struct scheduler *scheduler, const struct queued_pod *queued)
{
    size_t at = 0;
    while (scheduler->permits.waiting.items[at].queued != queued)
        at++;
    struct assumed_pod assumed = scheduler->permits.waiting.items[at];
    vec_erase(&scheduler->permits.waiting, at);
    return assumed;
}

void scheduler_reject_assumed(struct scheduler *scheduler, const struct queued_pod *queued, bool requeue,
                              int64_t now_us)
{
    struct assumed_pod assumed = stop_waiting(scheduler, queued);
    unassume(scheduler, &assumed, requeue, now_us);
}

void scheduler_vacate(struct scheduler *scheduler, const struct node *node, int64_t now_us)
{
    for (size_t i = scheduler->permits.waiting.count; i--;)
        if (scheduler->permits.waiting.items[i].node == node)
            scheduler_reject_assumed(scheduler, scheduler->permits.waiting.items[i].queued, true, now_us);
}

bool scheduler_finish_binding(struct scheduler *scheduler, struct assumed_pod assumed, int64_t now_us,
                              struct proposal *proposal)
{
    struct queued_pod *queued = assumed.queued;
    if (assumed.rejected || !pipeline_bind(queued->pipeline, &queued->pod, assumed.node, &assumed.awaited)) {
        unassume(scheduler, &assumed, true, now_us);
        return false;
    }
    queued->queue_state = QUEUE_STATE_NONE;
    scheduler->bound_was_nominated = assumed.was_nominated;
    *proposal = (struct proposal){.kind = PROPOSAL_BIND, .queued = queued, .node = assumed.node};
    return true;
}

void scheduler_confirm_binding(struct scheduler *scheduler, const struct proposal *proposal, int64_t now_us)
{
    const struct pod *pod = &proposal->queued->pod;
    progress_note(&scheduler->progress, now_us);
    pipeline_post_bind(proposal->queued->pipeline, pod, proposal->node);
    scheduler_announce_nomination_ended(scheduler, pod, scheduler->bound_was_nominated, now_us);
    queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_POD_PLACED, .node = proposal->node, .pod = pod},
               INT32_MAX, now_us);
    if (scheduler->volume_bindings_seen != scheduler->cluster->volumes.bindings)
        queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_VOLUME_BOUND, .node = proposal->node},
                   INT32_MAX, now_us);
    scheduler->volume_bindings_seen = scheduler->cluster->volumes.bindings;
    if (scheduler->batch)
        batch_note_change(scheduler->batch, false);
}

bool scheduler_finish_next_waiting_pod(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal,
                                       bool *proposed)
{
    FOR_EACH (assumed, scheduler->permits.waiting) {
        assumed->rejected |= assumed->awaited && assumed->deadline_us <= now_us;
        if (assumed->rejected || !assumed->awaited) {
            *proposed = scheduler_finish_binding(scheduler, stop_waiting(scheduler, assumed->queued), now_us, proposal);
            return true;
        }
    }
    return false;
}
