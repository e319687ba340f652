/* What the metrics server has measured, which is all that a plugin can know of real usage. A struct that is all zeroes
 * has no measurements. */
#pragma once

#include "model/pod_spec.h"

struct node_load {
    bool is_known;
    double latest_millicpu, latest_bytes;
    double mean_millicpu; /* Over the last quarter of an hour. */
};

/* Sums over the workload's pods that were running at the last measurement. */
struct workload_load {
    double requested_millicpu, used_millicpu;
};

struct telemetry {
    uint64_t measurements;
    int64_t measured_us;
    VEC(struct node_load) nodes;         /* By id. */
    VEC(struct workload_load) workloads; /* By the number that `workload_numbers` gives. */
    struct map workload_numbers;
};

/* The index of the pod's workload. The lone pods of a namespace count as one workload, and so do the pods of a
 * DaemonSet. */
static inline size_t telemetry_workload_of(struct telemetry *telemetry, const struct pod_spec *spec)
{
    symbol key = spec->workload ? spec->workload : *spec->owner.name ? spec->owner.name : spec->namespace;
    return map_number(&telemetry->workload_numbers, (uintptr_t)key);
}

static inline struct node_load telemetry_of_node(const struct telemetry *telemetry, size_t id)
{
    return id < telemetry->nodes.count ? telemetry->nodes.items[id] : (struct node_load){0};
}
