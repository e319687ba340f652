/* Raw demand is what a scenario needs from the pools being sized if packing were perfect, as though a pod could be
 * split between nodes. It gives the searches their first guess and their lower bound. */
#pragma once

#include "study/capacity/planner.h"

struct raw_demand {
    struct amounts mean, peak; /* The demand, minus what the other pools can hold. */
    /* For each pool, the mean and the largest allocatable of a node, minus the requests of its DaemonSet pods. */
    struct amounts mean_node[SIZED_POOL_LIMIT], max_node[SIZED_POOL_LIMIT];
    double prices[SIZED_POOL_LIMIT]; /* The mean price of a node. */
    /* Whether a cluster that cannot hold `mean` is sure to fail the requirements. */
    bool is_strict;
};

struct raw_demand raw_demand_of(const struct planner *planner, const struct scenario *scenario);

/* The same if only this one of the planner's pools were sized, and the others stayed as the scenario has them. The
 * pool has the index 0 in the result. If zones are to be lost, the demand allows for that. */
struct raw_demand raw_demand_on_pool(const struct planner *planner, const struct scenario *scenario, size_t pool);

/* Appends the pool's nodes, and the templates of those that the autoscaler or the trace may add. */
void raw_list_nodes(const struct scenario *scenario, const struct pool *pool, node_specs *nodes);

/* Returns how many nodes of this pool alone would hold `need`. Sets `binding`, unless it is NULL, to the resource
 * that decides the number. */
size_t raw_demand_nodes(const struct raw_demand *demand, struct amounts need, size_t pool, size_t *binding);

/* Returns a lower bound on the cost per hour of a mix that has at least these sizes and holds the mean demand. */
double raw_demand_cost(const struct raw_demand *demand, size_t pools, struct sizes sizes, size_t *binding);

/* Returns what the cluster can hold outside the pools being sized, with its autoscaled pools at their largest. */
struct amounts raw_capacity(const struct planner *planner, const struct scenario *scenario);
