/* The cluster on which `explain` and `capacity fit` try further pods. */
#pragma once

#include "world/world.h"

/* Runs the scenario to its `until`, or until nothing more can happen. The caller destroys the world, which borrows the
 * scenario. */
struct world *settled_cluster_create(const struct scenario *scenario, uint64_t seed);
