/* A node in a view of the cluster. Mirrors NodeInfo in pkg/scheduler/framework/types.go. Anything may read it, but only
 * the functions of cluster.h change it. */
#pragma once

#include "base/prefetch.h"
#include "cluster/requested.h"

struct placed_pod {
    const struct pod *pod;
    const struct pod_spec *spec;
    uint64_t cards; /* The GPU cards that it uses, as a mask. */
    int32_t priority;
    bool terminating;
    bool preempted; /* It has the DisruptionTarget condition from a scheduler. */
};

struct node {
    uint32_t id;          /* Dense, and kept by a node that leaves and comes back. */
    uint32_t position;    /* In the scheduler's order, as of the last cluster_refresh. */
    int64_t *allocatable; /* By resource. */
    struct requested requested;
    VEC(struct placed_pod) pods;      /* Most important first: by priority, then start, then submission. */
    VEC(const struct pod *) nominees; /* The pods that are nominated to the node. */
    int64_t latest_start_s;           /* No pod on the node started later than this. */
    uint64_t version;                 /* The cluster's version when the node last changed. */
    bool present, cordoned;
    taint_list taints;
    const struct node_spec *spec;
    symbol name, zone, region, rack;
    uint64_t name_hash;
    /* The host ports in use. As in kube-scheduler this is a set, so removing a pod frees its ports even if another pod
     * has them too. */
    VEC(struct host_port) ports;
    size_t volume_count; /* Summed over the node's pods. */
};

static inline int64_t node_free(const struct node *node, int resource)
{
    return node->allocatable[resource] - node->requested.amounts[resource];
}

ALWAYS_INLINE void node_prefetch(const struct node *node)
{
    prefetch(node->requested.amounts, 2 * CACHE_LINE_BYTES);
    prefetch(node->pods.items, node->pods.count * sizeof *node->pods.items);
}

/* Returns the node's taints as other controllers see them: the node controller mirrors a cordon as a taint. */
taint_list node_taints_with_cordon(struct arena *arena, const struct catalog *catalog, const struct node *node);

/* The three resources by which waiting pods are indexed. */
struct resources {
    int64_t millicpu, memory_bytes, gpu_milli;
};

static inline bool resources_cover(struct resources available, struct resources need)
{
    return need.millicpu <= available.millicpu && need.memory_bytes <= available.memory_bytes &&
           need.gpu_milli <= available.gpu_milli;
}

/* An upper bound on what a pod of this priority can get on the node, with or without preempting. Every amount is -1 if
 * the node cannot take another pod. */
struct resources node_free_resources(const struct node *node, int32_t priority, bool preempting);
