/* Keeps track of the node that each preemptor is nominated to (status.nominatedNodeName). Mirrors
 * pkg/scheduler/backend/queue/nominator.go. The nominated pods themselves are listed in each node's `nominees`. See
 * addNominatedPod and DeleteNominatedPodIfExists there. */
#include "model/features.h"
#include "sched/scheduler_parts.h"

struct node *scheduler_set_nomination(struct scheduler *scheduler, struct queued_pod *queued, struct node *node)
{
    struct node *old = queued->nominated;
    if (old == node)
        return NULL;
    queue_note_changing_pod(scheduler->queue, queued);
    queued->nominated = node;
    if (old) {
        cluster_remove_nominee(scheduler->cluster, old, &queued->pod);
        queue_note_freed(scheduler->queue, old, queued->pod.priority);
    }
    if (node) {
        cluster_add_nominee(scheduler->cluster, node, &queued->pod);
        queue_note_pod_added(scheduler->queue, node);
    }
    return old;
}

void scheduler_announce_nomination_ended(struct scheduler *scheduler, const struct pod *pod, const struct node *node,
                                         int64_t now_us)
{
    if (node && has_feature(&scheduler->cluster->kubernetes, FEATURE_ENDED_NOMINATIONS_WAKE))
        queue_wake(scheduler->queue, &(struct cluster_event){.kind = EVENT_POD_GONE, .node = node, .pod = pod},
                   pod->priority, now_us);
}

void scheduler_clear_nomination(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us)
{
    scheduler_announce_nomination_ended(scheduler, &queued->pod, scheduler_set_nomination(scheduler, queued, NULL),
                                        now_us);
}
