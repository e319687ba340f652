/* Finds the pending pods that need a new node. Mirrors the processors of cluster-autoscaler/core/podlistprocessor, and
 * filterOutYoungPods and allPodsAreNew in core/static_autoscaler.go. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include <stdlib.h>

#define NEW_POD_US (2 * SECOND_US)
#define NEW_GPU_POD_US (30 * SECOND_US)

waiting_pods waiting_list_unschedulable(struct cluster_autoscaler *autoscaler)
{
    size_t kept = 0;
    FOR_EACH (waiting, autoscaler->waiting)
        if (instance_of(waiting->pod)->phase == PHASE_WAITING && waiting->pod->submission == waiting->submission)
            autoscaler->waiting.items[kept++] = *waiting;
    autoscaler->waiting.count = kept;
    waiting_pods pods = {0};
    FOR_EACH (waiting, autoscaler->waiting) {
        const struct queued_pod *queued = &instance_of(waiting->pod)->queued;
        /* A failed attempt is no change that the autoscaler hears of, so it has to look again. */
        if (instance_of(waiting->pod)->arrived_us == world_now_us(autoscaler->world) ||
            (!queued->wait_reason && world_will_attempt(autoscaler->world, queued)))
            autoscaler_wake(autoscaler, world_now_us(autoscaler->world) + 1);
        else if (queued_pod_is_unschedulable(queued))
            vec_push(&pods, waiting);
    }
    return pods;
}

static void list_destinations(struct cluster_autoscaler *autoscaler, struct cluster_snapshot *snapshot)
{
    autoscaler->destinations.count = 0;
    vec_append(&autoscaler->destinations, *snapshot_nodes(snapshot));
    FOR_EACH (tracked, autoscaler->booting) {
        const struct node *node = (*tracked)->machine->node;
        (*tracked)->upcoming =
            world_zone_is_lost(autoscaler->world, node->zone) ? NULL : snapshot_add_node(snapshot, node->spec);
        if ((*tracked)->upcoming)
            vec_push(&autoscaler->destinations, (*tracked)->upcoming);
    }
}

/* Returns the pod's nominated node, or else the upcoming node that was ordered for it if the pod still fits there,
 * or else NULL. */
static struct node *promised_node(struct cluster_autoscaler *autoscaler, struct cluster_snapshot *snapshot,
                                  const struct waiting_pod *waiting)
{
    const struct node *nominated = instance_of(waiting->pod)->queued.nominated;
    if (nominated && nominated->present)
        return snapshot_node(snapshot, nominated);
    struct node *awaited = waiting->awaited && waiting->awaited->is_booting
                               ? autoscaler->tracked_nodes.items[waiting->awaited->node->id]->upcoming
                               : NULL;
    return awaited && snapshot_try(snapshot, waiting->pod, awaited).fits ? awaited : NULL;
}

static int compare_priorities(const void *a, const void *b)
{
    const struct pod *left = (*(struct waiting_pod *const *)a)->pod, *right = (*(struct waiting_pod *const *)b)->pod;
    return left->priority != right->priority ? COMPARE(right->priority, left->priority)
                                             : COMPARE(left->submission, right->submission);
}

/* Pods with a promised node go first, and then the others by priority. */
void waiting_filter_out_schedulable(struct cluster_autoscaler *autoscaler, waiting_pods *pods)
{
    struct cluster_snapshot *snapshot = autoscaler_snapshot(autoscaler);
    struct map failed_classes = {0};
    list_destinations(autoscaler, snapshot);
    vec_sort(pods, compare_priorities);
    for (int pass = 0; pass < 2; pass++) {
        size_t kept = 0;
        FOR_EACH (waiting, *pods) {
            const struct pod *pod = (*waiting)->pod;
            struct node *node = !pass ? promised_node(autoscaler, snapshot, *waiting)
                                : map_get(&failed_classes, pod_class(pod))
                                    ? NULL
                                    : snapshot_first_fit(snapshot, pod, &autoscaler->destinations, NULL);
            if (node)
                snapshot_add_pod(snapshot, node, instance_of(pod));
            else
                pods->items[kept++] = *waiting;
            if (!node && pass)
                map_put(&failed_classes, pod_class(pod), pod);
        }
        pods->count = kept;
    }
    map_free(&failed_classes);
}

void waiting_filter_out_young(struct cluster_autoscaler *autoscaler, waiting_pods *pods)
{
    size_t kept = 0;
    FOR_EACH (waiting, *pods) {
        const struct pod *pod = (*waiting)->pod;
        int64_t due_us =
            instance_of(pod)->arrived_us + MAX(autoscaler->rules->new_pod_delay_us, pod->spec->scale_up_delay_us) + 1;
        if (due_us > world_now_us(autoscaler->world))
            autoscaler_wake(autoscaler, due_us);
        else
            pods->items[kept++] = *waiting;
    }
    pods->count = kept;
}

/* The autoscaler waits a little, because more pods like these may be about to follow. */
int64_t waiting_old_enough_us(const waiting_pods *pods)
{
    int64_t oldest_us = TIME_NEVER, oldest_gpu_us = TIME_NEVER;
    FOR_EACH (waiting, *pods) {
        int64_t arrived_us = instance_of((*waiting)->pod)->arrived_us;
        oldest_us = MIN(oldest_us, arrived_us);
        oldest_gpu_us = pod_requests_gpus(&(*waiting)->pod->requests) ? MIN(oldest_gpu_us, arrived_us) : oldest_gpu_us;
    }
    return MAX(oldest_us + NEW_POD_US, oldest_gpu_us == TIME_NEVER ? 0 : oldest_gpu_us + NEW_GPU_POD_US);
}
