/* Counts what a scenario's inputs contain, without running it. `podsim check` prints the result. */
#pragma once

#include "study/trace_profile.h"

/* A number of objects, with the sum of their allocatable resources if they are nodes, or else of their requests. */
struct holding {
    int64_t count;
    int64_t pods, millicpu, memory_bytes, gpu_milli;
};

/* The totals of the nodes in one pool or zone, or of the workloads of one kind. */
struct holding_group {
    const char *name;
    struct holding holding;
};
typedef VEC(struct holding_group) holding_groups;

/* A kind of object that a cluster dump should have included. */
struct lack {
    const char *resources; /* The resource names that kubectl uses for it. */
    const char *effect;    /* What its absence means for a run. */
};

struct inventory {
    const struct scenario *scenario;
    struct holding nodes, later_nodes; /* The nodes at time zero, and those that join later. */
    holding_groups pools, zones;
    size_t cordoned, not_ready;

    /* `pods` are the pods in the cluster's files. Each is also in one of the other three. */
    struct holding pods, bound, pending, left_out;
    struct holding terminating; /* A subset of `bound`. */
    size_t on_absent_nodes;     /* Pods in `left_out` whose node is not in the cluster. */
    struct holding containers;  /* The same pods as `pods`, without pod-level resources. */
    size_t without_requests, static_pods, foreign_pods, ownerless_pods;

    struct holding workloads;   /* Requests at time zero, except those of DaemonSets. */
    struct holding daemons;     /* DaemonSet pods on the node where they request most. */
    struct holding all_daemons; /* DaemonSet pods on all nodes together. */
    bool daemons_differ;        /* Whether their requests differ between nodes. */
    holding_groups kinds;
    size_t inferred; /* Workloads inferred from their pods' ownerReferences. */

    /* The pods of the trace, and those of them that are already on a node at time zero. */
    struct holding traced, found_running;
    struct trace_profile profile;
    size_t events[TRACE_POD + 1];

    VEC(struct lack) lacks;
};

void inventory_take(struct inventory *inventory, const struct scenario *scenario);
void inventory_free(struct inventory *inventory);

/* The part of inventory_build that counts the pods and workloads at time zero. */
void inventory_count_pods(struct inventory *inventory);
