/* How much of each workload one node, or one zone, would take with it. All zero is ready. */
#pragma once

#include "metrics/timeline.h"

struct replicas {
    VEC(size_t) workload_of_spec; /* Counting from 1; 0 for a lone pod. */
    VEC(struct replica_count) workloads;
};

void replicas_survey(struct replicas *replicas, const struct cluster *cluster, double *gauges);
void replicas_free(struct replicas *replicas);
