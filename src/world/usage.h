/* Real usage over time, as opposed to requests. A pod uses its share while it is up. Series and demand curves are
 * looked up once in each interval. */
#pragma once

#include "world/pod_instance.h"
#include "world/usage_model.h"

/* All zero means that usage is not simulated. */
struct usage {
    bool is_on;
    int64_t used[USED_RESOURCES]; /* By all pods. No node gives more than its allocatable. */
    size_t overloaded_nodes;

    /* The rest is private to usage.c. */
    bool varies;                 /* There is a series or a demand curve. */
    int64_t earliest_us, due_us; /* When the next interval starts, and when usage is next worked out. */
    VEC(struct usage_group *) groups, by_spec;
    struct map by_source; /* The groups by their key, and the controllers with a demand by their workload. */
    VEC(struct node_use) nodes;
    VEC(struct workload_load) workloads;
};
