/* Real usage over time, and the metrics server that measures it. A pod uses its share while it is up. Series and demand
 * curves are looked up once in each interval. */
#pragma once

#include "world/pod_instance.h"
#include "world/usage_model.h"

/* All zero is off. */
struct usage {
    bool is_on;
    int64_t used[USED_RESOURCES]; /* No node gives more than it has. */
    size_t overloaded_nodes;

    /* For consumption.c. */
    bool varies;
    int64_t earliest_us, due_us;
    VEC(struct consumer *) consumers, by_spec;
    struct map by_source;
    VEC(struct node_use) nodes;
    VEC(struct workload_load) workloads;
};
