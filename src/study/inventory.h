/* What a scenario's inputs hold, without running it. */
#pragma once

#include "study/trace_profile.h"

struct holding {
    int64_t count;
    int64_t pods, millicpu, memory_bytes, gpu_milli;
};

/* Nodes that share a pool or a zone, or workloads of one kind. */
struct holding_group {
    const char *name;
    struct holding holding;
};
typedef VEC(struct holding_group) holding_groups;

/* A kind that a dump should have had. */
struct lack {
    const char *resources; /* As kubectl calls them. */
    const char *effect;
};

struct inventory {
    const struct scenario *scenario;
    struct holding nodes, later_nodes; /* Allocatable. */
    holding_groups pools, zones;
    size_t cordoned, not_ready;

    struct holding pods, bound, pending, left_out; /* Of the cluster's files. The first is the sum of the others. */
    struct holding terminating;                    /* Among the bound ones. */
    size_t on_absent_nodes;                        /* Among those that a run leaves out. */
    struct holding containers;                     /* All the pods, without pod-level resources. */
    size_t without_requests, static_pods, foreign_pods, ownerless_pods;

    struct holding workloads;   /* What they ask for at time zero, but for DaemonSets. */
    struct holding daemons;     /* On the node where they ask for most. */
    struct holding all_daemons; /* On all nodes together. */
    bool daemons_differ;        /* Between nodes. */
    holding_groups kinds;
    size_t inferred;

    struct holding traced, found_running; /* The trace's rows of pods; and those on a node at time zero. */
    struct trace_profile profile;
    size_t events[TRACE_POD + 1];

    VEC(struct lack) lacks;
};

void inventory_take(struct inventory *inventory, const struct scenario *scenario);
void inventory_free(struct inventory *inventory);

/* The part of inventory_take that counts the pods and workloads of time zero. */
void inventory_count_pods(struct inventory *inventory);
