/* What the scheduler does when a pod is updated. Mirrors the pod update handlers of pkg/scheduler/eventhandlers.go, and
 * PodSchedulingPropertiesChange in pkg/scheduler/framework/events.go. */
#include "sched/scheduler_parts.h"

static bool labels_differ(label_set a, label_set b)
{
    FOR_EACH (label, a)
        if (labels_get(b, label->key) != label->value)
            return true;
    return a.count != b.count;
}

static bool has_toleration(toleration_list tolerations, const struct toleration *wanted)
{
    FOR_EACH (own, tolerations)
        if (own->key == wanted->key && own->value == wanted->value && own->effects == wanted->effects &&
            own->any_value == wanted->any_value)
            return true;
    return false;
}

static bool has_new_toleration(const struct pod *old, const struct pod *pod)
{
    FOR_EACH (toleration, pod->spec->tolerations)
        if (!has_toleration(old->spec->tolerations, toleration))
            return true;
    return false;
}

static bool is_scaled_down(const struct catalog *catalog, const struct pod *old, const struct pod *pod)
{
    for (int resource = RESOURCE_CPU; resource < catalog->resource_count; resource++)
        if (pod_request(pod, resource).amount < pod_request(old, resource).amount)
            return true;
    return false;
}

/* The kinds of event that an update amounts to, as bits. */
static unsigned events_of_update(const struct catalog *catalog, const struct pod *old, const struct pod *pod)
{
    bool selects_other_nodes =
        node_affinity_hash(0, &old->spec->node_affinity) != node_affinity_hash(0, &pod->spec->node_affinity);
    unsigned events = (labels_differ(old->spec->labels, pod->spec->labels) ? EVENT_POD_RELABELLED : 0) |
                      (is_scaled_down(catalog, old, pod) ? EVENT_POD_SCALED_DOWN : 0) |
                      (has_new_toleration(old, pod) ? EVENT_POD_TOLERATION_ADDED : 0) |
                      (selects_other_nodes ? EVENT_POD_NODE_SELECTOR_CHANGED : 0);
    return events ? events : EVENT_POD_OTHERWISE_UPDATED;
}

/* kube-scheduler ignores an update to a pod that it has assumed, and binds the pod all the same. So an update to a pod
 * that waits at Permit wakes nobody, although here it counts on the node at once. */
static void update_placed_pod(struct scheduler *scheduler, struct queued_pod *queued, struct node *node,
                              const struct pod *updated, int64_t now_us)
{
    struct pod old = queued->pod;
    cluster_update_pod(scheduler->cluster, node, &queued->pod, updated);
    queue_note_freed(scheduler->queue, node, INT32_MAX);
    scheduler_note_resources_taken(scheduler, node);
    if (queued->queue_state == QUEUE_STATE_PERMIT)
        return;
    FOR_EACH_BIT (index, events_of_update(scheduler->cluster->catalog, &old, updated))
        queue_wake(scheduler->queue, &(struct cluster_event){1 << index, node, &queued->pod, .old_pod = &old},
                   INT32_MAX, now_us);
}

/* An update to a pod without a node can wake only that pod. */
static void update_pending_pod(struct scheduler *scheduler, struct queued_pod *queued, const struct pod *updated,
                               int64_t now_us)
{
    struct pod old = queued->pod;
    queue_note_changing_pod(scheduler->queue, queued);
    queued->pod = *updated;
    /* The pod has not failed as it now is, so the run must not end before its next retry. */
    queued->failed_version = 0;
    if (queued->nominated) {
        cluster_note_nominees_changed(scheduler->cluster, queued->nominated);
        queue_note_freed(scheduler->queue, queued->nominated, INT32_MAX);
    }
    FOR_EACH_BIT (index, events_of_update(scheduler->cluster->catalog, &old, updated))
        queue_wake_one(scheduler->queue, queued,
                       &(struct cluster_event){1 << index, .pod = &queued->pod, .old_pod = &old}, now_us);
}

static struct node *assumed_node(const struct scheduler *scheduler, const struct queued_pod *queued)
{
    FOR_EACH (assumed, scheduler->permits.waiting)
        if (assumed->queued == queued)
            return assumed->node;
    return NULL;
}

/* Whether the pod is kept out of the queue by something that an update can change: a PreEnqueue plugin, or an
 * architecture in which no scheduler takes it. */
static bool awaits_update(const struct queued_pod *queued)
{
    bool has_had_its_attempt = queued->has_one_attempt && !queued->pod.spec->gated;
    return queued->queue_state == QUEUE_STATE_GATED && queued->pipeline && !has_had_its_attempt;
}

void scheduler_update_pod(struct scheduler *scheduler, struct queued_pod *queued, struct node *node,
                          const struct pod *updated, int64_t now_us)
{
    bool was_kept_out = awaits_update(queued);
    node = queued->queue_state == QUEUE_STATE_PERMIT ? assumed_node(scheduler, queued) : node;
    bool is_in_batch = scheduler->batch && (node || queued->queue_state == QUEUE_STATE_BATCH);
    if (is_in_batch)
        batch_count_update(scheduler->batch, queued, -1);
    if (node)
        update_placed_pod(scheduler, queued, node, updated, now_us);
    else
        update_pending_pod(scheduler, queued, updated, now_us);
    if (is_in_batch)
        batch_count_update(scheduler->batch, queued, 1);
    if (was_kept_out)
        scheduler_enqueue(scheduler, queued, NULL, now_us);
    scheduler_note_change(scheduler, now_us);
}
