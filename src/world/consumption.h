/* Real usage over time, and the metrics server that measures it. A pod uses its share while it is up. Series and demand
 * curves are looked up once in each interval. */
#pragma once

#include "world/life.h"
#include "world/usage_model.h"

/* All zero is off. */
struct consumption {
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

void consumption_init(struct world *world);
void consumption_free(struct consumption *consumption);

/* The pod has just come up, or gone down. */
void consumption_note_pod(struct world *world, struct life *life);
void consumption_note_node(struct world *world, const struct node *node);

/* When it next has work, given the world's next event; or TIME_NEVER. */
int64_t consumption_plan(struct world *world, int64_t next_event_us);
/* After an instant's events. */
void consumption_tick(struct world *world);

/* `resource` is RESOURCE_CPU or RESOURCE_MEMORY. */
int64_t consumption_of(struct world *world, const struct life *life, int resource);
