/* Counts what a scenario's inputs contain, without running it. `podsim check` prints the result. */
#pragma once

#include "study/trace_profile.h"

/* A number of objects, with the sum of their allocatable resources if they are nodes, or else of their requests. */
struct object_totals {
    int64_t count;
    int64_t pods, millicpu, memory_bytes, gpu_milli;
};

/* The totals of the nodes in one pool or zone, or of the workloads of one kind. */
struct totals_group {
    const char *name;
    struct object_totals totals;
};
typedef VEC(struct totals_group) totals_groups;

/* A kind of object that a cluster dump should have included. */
struct missing_kind {
    const char *resources; /* The resource names that kubectl uses for it. */
    const char *effect;    /* What its absence means for a run. */
};

struct inventory {
    const struct scenario *scenario;
    struct object_totals nodes, later_nodes; /* The nodes at time zero, and those that join later. */
    totals_groups pools, zones;
    size_t cordoned, not_ready;

    /* `pods` are the pods in the cluster's files. Each is also in one of the other three. */
    struct object_totals pods, bound, pending, left_out;
    struct object_totals terminating; /* A subset of `bound`. */
    size_t on_absent_nodes;           /* Pods in `left_out` whose node is not in the cluster. */
    struct object_totals containers;  /* The same pods as `pods`, without pod-level resources. */
    size_t without_requests, static_pods, foreign_pods, ownerless_pods;

    struct object_totals workloads;   /* Requests at time zero, except those of DaemonSets. */
    struct object_totals daemons;     /* DaemonSet pods on the node where they request most. */
    struct object_totals all_daemons; /* DaemonSet pods on all nodes together. */
    bool daemons_differ;              /* Whether their requests differ between nodes. */
    totals_groups kinds;
    size_t inferred; /* Workloads inferred from their pods' ownerReferences. */

    /* The pods of the trace, and those of them that are already on a node at time zero. */
    struct object_totals traced, found_running;
    struct trace_profile profile;
    size_t events[TRACE_POD + 1];

    VEC(struct missing_kind) missing_kinds;
};

void inventory_build(struct inventory *inventory, const struct scenario *scenario);
void inventory_free(struct inventory *inventory);

/* The part of inventory_build that counts the pods and workloads at time zero. */
void inventory_count_pods(struct inventory *inventory);
