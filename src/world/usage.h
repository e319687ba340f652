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

void usage_init(struct world *world);
void usage_free(struct usage *usage);

/* The pod has just come up, or gone down. */
void usage_note_pod(struct world *world, struct pod_instance *instance);
void usage_note_node(struct world *world, const struct node *node);

/* When it next has work, given the world's next event; or TIME_NEVER. */
int64_t usage_plan(struct world *world, int64_t next_event_us);
/* After an instant's events. */
void usage_tick(struct world *world);

/* `resource` is RESOURCE_CPU or RESOURCE_MEMORY. */
int64_t usage_of_pod(struct world *world, const struct pod_instance *instance, int resource);
