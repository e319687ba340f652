/* Decides which events wake an unschedulable pod. Mirrors buildQueueingHintMap in pkg/scheduler/scheduler.go and
 * isPodWorthRequeuing in its queue. The versions without queueing hints wake a pod for every event of a registered
 * kind that passes a coarse check: preCheckForNode in eventhandlers.go, or getUnschedulablePodsWithCrossTopologyTerm
 * in the queue. */
#include "model/features.h"
#include "sched/pipeline_parts.h"

enum { TAINT_EVENTS = EVENT_NODE_UNCORDONED | EVENT_NODE_TAINTS_CHANGED };

static bool asks_hint_of(const struct pipeline *pipeline, const struct plugin *plugin)
{
    return has_feature(&pipeline->cycle.cluster->kubernetes, FEATURE_QUEUEING_HINTS) || plugin->keeps_hint;
}

/* The events that wake a pod without the plugin's hint being asked. If a plugin registers for new nodes but not for
 * their taints, kube-scheduler also wakes its pods for every change of a taint and every uncordoning. */
static unsigned unhinted_events_of(const struct pipeline *pipeline, const struct plugin *plugin)
{
    unsigned events = plugin->events_to_register;
    if (!events)
        return EVENTS_ALL;
    if (!asks_hint_of(pipeline, plugin))
        return events | (events & EVENT_NODE_ADDED ? TAINT_EVENTS : 0);
    return events & EVENT_NODE_ADDED && !(events & TAINT_EVENTS) ? TAINT_EVENTS : 0;
}

unsigned pipeline_registered_events(const struct pipeline *pipeline, uint64_t rejectors)
{
    unsigned events = 0;
    FOR_EACH_BIT (slot, rejectors) {
        const struct plugin *plugin = pipeline->instances[slot].plugin;
        events |= plugin->events_to_register | unhinted_events_of(pipeline, plugin);
    }
    return events;
}

/* Whether the node, with the pods that it now has, passes the checks that its kubelet would make. */
static bool passes_pre_check(const struct cluster *cluster, const struct pod *pod, const struct node *node)
{
    if (node_free(node, RESOURCE_PODS) < 1 || (pod->pinned && pod->pinned != node->name))
        return false;
    for (int resource = RESOURCE_CPU; resource < cluster->catalog->resource_count; resource++)
        if (pod_request(pod, resource).amount > MAX(node_free(node, resource), 0))
            return false;
    FOR_EACH (port, node->ports)
        if (host_ports_conflict(pod->spec->ports, port))
            return false;
    return pod_spec_allows_node(pod->spec, node->spec) &&
           !taints_untolerated(node->taints, EFFECT_NO_SCHEDULE, pod->spec->tolerations);
}

/* Whether the placed pod matches one of the waiting pod's required affinity terms, or may count in its spread. */
static bool concerns(const struct pipeline *pipeline, uint64_t rejectors, const struct pod_spec *waiting,
                     const struct pod_spec *placed)
{
    FOR_EACH (term, waiting->pod_affinity.required)
        if (pod_term_matches(term, placed, placed->namespace_labels))
            return true;
    if (!has_feature(&pipeline->cycle.cluster->kubernetes, FEATURE_PLACED_PODS_WAKE_SPREAD))
        return false;
    FOR_EACH_BIT (slot, rejectors)
        if (pipeline->instances[slot].plugin->watches_own_namespace && waiting->namespace == placed->namespace)
            return true;
    return false;
}

static bool passes_coarse_check(const struct pipeline *pipeline, uint64_t rejectors, const struct pod *pod,
                                const struct cluster_event *event)
{
    const struct cluster *cluster = pipeline->cycle.cluster;
    switch (event->kind) {
    case EVENT_NODE_ADDED:
    case EVENT_NODE_UNCORDONED:
    case EVENT_NODE_TAINTS_CHANGED:
        return passes_pre_check(cluster, pod, event->node);
    case EVENT_NODE_REMOVED:
        return has_feature(&cluster->kubernetes, FEATURE_REMOVED_NODES_WAKE);
    case EVENT_POD_PLACED:
    case EVENT_POD_RELABELLED:
    case EVENT_POD_TOLERATION_ADDED:
    case EVENT_POD_OTHERWISE_UPDATED:
        return concerns(pipeline, rejectors, pod->spec, event->pod->spec);
    default:
        return true;
    }
}

bool pipeline_queueing_hint(struct pipeline *pipeline, uint64_t rejectors, const struct pod *pod,
                            const struct cluster_event *event)
{
    /* Without hints, any change to the pod itself wakes it. */
    if (event->old_pod && event->pod == pod &&
        !has_feature(&pipeline->cycle.cluster->kubernetes, FEATURE_QUEUEING_HINTS))
        return true;
    FOR_EACH_BIT (slot, rejectors) {
        const struct instance *rejector = &pipeline->instances[slot];
        const struct plugin *plugin = rejector->plugin;
        bool asks_hint = asks_hint_of(pipeline, plugin);
        if (unhinted_events_of(pipeline, plugin) & event->kind &&
            (asks_hint || passes_coarse_check(pipeline, rejectors, pod, event)))
            return true;
        if (asks_hint && plugin->events_to_register & event->kind &&
            (!plugin->queueing_hint || plugin->queueing_hint(rejector->state, pod, event)))
            return true;
    }
    return false;
}
