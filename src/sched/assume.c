/* Assumes a pod on its node, runs Reserve and Permit, and lists the pods that wait there. Mirrors assume and the end of
 * schedulingCycle in pkg/scheduler/schedule_one.go. */
#include "base/clock.h"
#include "sched/scheduler_parts.h"

struct assumed_pod scheduler_assume(struct scheduler *scheduler, struct queued_pod *queued, struct node *node,
                                    int64_t now_us)
{
    struct assumed_pod assumed = {queued, node, scheduler_set_nomination(scheduler, queued, NULL), .since_us = now_us};
    queued->pod.start_s = now_us / SECOND_US;
    queued->may_overcommit = false;
    cluster_add_pod(scheduler->cluster, node, &queued->pod, pipeline_pick_cards(queued->pipeline, &queued->pod, node));
    queue_note_pod_added(scheduler->queue, node);
    int64_t timeout_us = 0;
    assumed.rejected = pipeline_reserve(queued->pipeline, node, &assumed.awaited, &timeout_us) == PERMIT_REJECT;
    assumed.deadline_us = time_after(now_us, timeout_us);
    return assumed;
}

void scheduler_add_waiting_pod(struct scheduler *scheduler, struct assumed_pod assumed)
{
    assumed.queued->queue_state = QUEUE_STATE_PERMIT;
    vec_push(&scheduler->permits.waiting, assumed);
}

void scheduler_note_resources_taken(struct scheduler *scheduler, const struct node *node)
{
    FOR_EACH (assumed, scheduler->permits.waiting)
        assumed->queued->may_overcommit |= assumed->node == node;
}

const struct waiting_pods *scheduler_waiting_pods(const struct scheduler *scheduler)
{
    return &scheduler->permits;
}

void permit_activate(struct waiting_pods *waiting_pods, const struct pod *pod)
{
    queue_activate(waiting_pods->queue, queued_pod_of(pod));
}

int64_t permit_retry_us(const struct waiting_pods *waiting_pods, const struct pod *pod)
{
    return queue_retry_us(waiting_pods->queue, queued_pod_of(pod));
}
