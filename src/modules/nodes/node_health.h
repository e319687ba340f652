/* The node controller: it notices that a node is silent, and taints it at the rate that its zone allows. */
#pragma once

#include "world/state.h"

/* All zero but the world is ready. */
struct node_health {
    struct world *world;
    VEC(struct node_watch *) by_node;
    VEC(struct zone_health *) zones;

    struct timer pass;
    bool had_failures;
};

/* Fails the nodes that the input has as not Ready. */
void node_health_start(struct node_health *health);
void node_health_note(struct node_health *health, const struct machine *machine);
void node_health_free(struct node_health *health);
