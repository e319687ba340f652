/* The nodes and the costs of a cluster and of its pools, as a capacity answer gives them. */
#pragma once

#include "study/experiment_runner.h"

struct json;

/* Adds up the prices of the pool's nodes at time zero. The result is NaN if one is unknown. */
double pool_cost_per_hour(const struct scenario *scenario, symbol pool);

/* Returns the instance type that all the pool's nodes have, or NULL. */
symbol pool_instance_type(const struct scenario *scenario, const struct pool *pool);

/* Writes the pool's nodes, type and monthly cost into the open map. An autoscaled pool has no fixed nodes or cost. */
void pool_put(struct json *json, const struct scenario *scenario, symbol pool);

/* Writes what was measured of the whole cluster into the open map, and a map of its pools. */
void cluster_put(struct json *json, const struct variant *variant);
