/* Decides which nodes are candidates for removal. Mirrors cluster-autoscaler/core/scaledown/eligibility/eligibility.go,
 * and Calculate in simulator/utilization/info.go. */
#include "modules/cluster_autoscaler/autoscaler.h"

const struct node *node_in_scan(const struct tracked_node *tracked)
{
    const struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    return autoscaler->snapshot_is_current ? snapshot_node(autoscaler->snapshot, tracked->machine->node)
                                           : tracked->machine->node;
}

/* Returns the requested share of the resource. What an ignored pod requests is taken off the node's size as well. */
static double utilization_of(const struct tracked_node *tracked, const struct node *node, int resource)
{
    const struct autoscaler_settings *rules = tracked->autoscaler->rules;
    bool has_exceptions =
        rules->ignores_daemon_sets || rules->ignores_mirror_pods || tracked->machine->failed ||
        cluster_has_pod_below(world_cluster(tracked->autoscaler->world), (int32_t)rules->min_priority);
    int64_t requested = node->requested.amounts[resource], allocatable = node->allocatable[resource];
    if (resource == RESOURCE_GPU && node->spec->device_gpu_milli) {
        requested +=
            devices_gpu_milli(&world_cluster(tracked->autoscaler->world)->devices, tracked->machine->node, NULL, NULL);
        allocatable = node_spec_gpus(node->spec);
    }
    for (size_t i = 0; has_exceptions && i < node->pods.count; i++) {
        const struct placed_pod *placed = &node->pods.items[i];
        bool is_expendable = placed->priority < rules->min_priority,
             is_ignored = !is_expendable && ((rules->ignores_daemon_sets && counts_as_daemon_set_pod(placed->spec)) ||
                                             (rules->ignores_mirror_pods && placed->spec->owner.type == OWNER_NODE));
        if (is_ignored)
            allocatable -= pod_request(placed->pod, resource).amount;
        /* A pod that is stuck terminating on a dead node does not count either. */
        if (is_ignored || is_expendable || (placed->terminating && tracked->machine->failed))
            requested -= pod_request(placed->pod, resource).amount;
    }
    return (double)requested / (double)MAX(allocatable, 1);
}

/* A node with GPUs is judged by those alone, and any other by the fuller of its CPU and memory. */
static bool is_well_used(const struct tracked_node *tracked, GString *why)
{
    const struct autoscaler_settings *rules = tracked->autoscaler->rules;
    const struct node *node = node_in_scan(tracked);
    bool has_gpus = node->requested.cards || node->spec->device_gpu_milli;
    double first = utilization_of(tracked, node, has_gpus ? RESOURCE_GPU : RESOURCE_CPU),
           memory = has_gpus ? 0 : utilization_of(tracked, node, RESOURCE_MEMORY),
           threshold = has_gpus ? rules->gpu_threshold : rules->threshold;
    return MAX(first, memory) > threshold &&
           because(why, "Its pods request %.4g%% of its %s, which is above the %s of %g%%.", 100 * MAX(first, memory),
                   has_gpus         ? "GPUs"
                   : memory > first ? "memory"
                                    : "CPU",
                   has_gpus ? "scaleDownGpuUtilizationThreshold" : "scaleDownUtilizationThreshold", 100 * threshold);
}

static bool is_exempt(const struct tracked_node *tracked, GString *why)
{
    if (tracked->machine->node->spec->scale_down_disabled)
        return because(why, "It has the annotation " ANNOTATION_KEEP_NODE ".");
    return tracked->machine->unreachable_effects && !tracked->autoscaler->rules->removes_unready &&
           because(why, "It is not Ready, and scaleDownUnreadyEnabled is false.");
}

static bool is_pool_held(const struct tracked_node *tracked, GString *why)
{
    const struct cluster_autoscaler *autoscaler = tracked->autoscaler;
    const struct pool *pool = tracked->machine->pool;
    int64_t paused_until_us = autoscaler->pools_paused_until_us[pool_index(autoscaler, pool)];
    return pool_is_at_minimum(autoscaler, pool, why) ||
           (paused_until_us > world_now_us(autoscaler->world) &&
            because(why, "The pool %s was scaled lately, so its scale-downs pause until %.10g s.", pool->name,
                    to_seconds(paused_until_us)));
}

bool node_is_ineligible(const struct tracked_node *tracked, GString *why)
{
    if (!why)
        return is_well_used(tracked, NULL) || is_exempt(tracked, NULL) || is_pool_held(tracked, NULL);
    /* Someone who asks is told every reason. */
    size_t length = why->len;
    is_exempt(tracked, why);
    is_pool_held(tracked, why);
    is_well_used(tracked, why);
    return why->len > length;
}
