/* A node in a view of the cluster. Read it freely; change it only through cluster.h. */
#pragma once

#include "base/prefetch.h"
#include "cluster/requested.h"

struct placed_pod {
    const struct pod *pod;
    const struct pod_spec *spec;
    uint64_t cards;
    int32_t priority;
    bool terminating;
    bool preempted; /* It has the DisruptionTarget condition from a scheduler. */
};

struct node {
    uint32_t id;          /* Dense, and kept by a node that leaves and comes back. */
    uint32_t position;    /* In the scheduler's order, as of the last cluster_refresh. */
    int64_t *allocatable; /* By resource. */
    struct requested requested;
    VEC(struct placed_pod) pods; /* Most important first: by priority, then start, then submission. */
    VEC(const struct pod *) nominees;
    int64_t latest_start_s; /* No resident started later. */
    uint64_t version;       /* The cluster's, when the node last changed. */
    bool present, cordoned;
    taint_list taints;
    const struct node_spec *spec;
    symbol name, zone, region, rack;
    uint64_t name_hash;
    /* A set, as in kube-scheduler: removing a pod frees its ports whoever else has them. */
    VEC(struct host_port) ports;
    size_t volume_count; /* Over all residents. */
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

/* The three resources by which waiting pods are indexed. */
struct resources {
    int64_t millicpu, memory_bytes, gpu_milli;
};

static inline bool resources_cover(struct resources room, struct resources need)
{
    return need.millicpu <= room.millicpu && need.memory_bytes <= room.memory_bytes && need.gpu_milli <= room.gpu_milli;
}

/* At most this much is to be had by a pod of this priority, with or without preempting. */
struct resources node_free_resources(const struct node *node, int32_t priority, bool preempting);
