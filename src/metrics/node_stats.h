/* Statistics by node: what is on each node now, and its totals over the window. */
#pragma once

#include "metrics/timeline.h"

struct node_counters {
    int64_t requested[MEASURED_RESOURCES], limits[2];
    int64_t pods, ordinary_pods;            /* The second leaves out the node agents. */
    int64_t shares[2];                      /* Of CPU and memory, as they were last added to `share_sums`. */
    double allocatable[MEASURED_RESOURCES]; /* Zero while the node is down. */
    int64_t claimed_gpu_milli;              /* The part of `requested` that pods hold through resource claims. */
    int64_t since_us;
    /* Integrals over the window, up to `since_us`. */
    double requested_us[MEASURED_RESOURCES], allocatable_us[MEASURED_RESOURCES], used_us, existed_us, price_us;
    uint64_t pods_placed;
    bool exists, up, has_joined, has_left;
    int64_t added_us, removed_us; /* When it first joined, and when it last left. */
    double price, idle_watts, watts_per_millicpu;
    const struct node *node;
};

struct node_stats {
    VEC(struct node_counters) by_node;
    struct timeline *timeline;
    const struct devices *devices;
    int64_t share_sums[2], share_squares[2]; /* Over the nodes that are up, for the imbalance. */
    double max_requested[MEASURED_RESOURCES];
    int64_t busiest_us[MEASURED_RESOURCES]; /* When each resource's requests peaked. */
};

/* Adds a bound pod to its node if `sign` is 1, and takes it out if `sign` is -1. */
void node_stats_count_pod(struct node_stats *node_stats, const struct pod_instance *instance, int sign);
void node_stats_update_machine(struct node_stats *node_stats, const struct machine *machine);

/* Call this at the end of an instant. It sets the gauges that are computed from other gauges. */
void node_stats_derive(struct node_stats *node_stats, double *gauges);

/* Recomputes the gauges of limits. Between two samples they only rise. */
void node_stats_sample(const struct node_stats *node_stats, double *gauges);

/* Adds a row to the results for each node, in the order of their ids. */
void node_stats_report(struct node_stats *node_stats, struct results *results);
