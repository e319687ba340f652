/* Measures how concentrated the workloads are: the largest share of a workload's replicas on one node, and in one
 * zone. */
#pragma once

#include "metrics/timeline.h"

/* All zero is empty. */
struct replicas {
    VEC(size_t) workload_of_spec; /* The workloads' numbers start at 1. A pod without a workload has 0. */
    VEC(struct replica_count) workloads;
};

void replicas_sample(struct replicas *replicas, const struct cluster *cluster, double *gauges);
void replicas_free(struct replicas *replicas);
