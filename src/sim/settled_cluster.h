/* The cluster on which `explain` and `capacity fit` try further pods. */
#pragma once

#include "world/world.h"

/* Returns a copy that runs no further than this time, and borrows everything else. TIME_NEVER cuts nothing off. */
struct scenario scenario_cut_at(const struct scenario *scenario, int64_t time_us);

/* Runs the scenario to its `until`, or until nothing more can happen. The caller destroys the world, which borrows the
 * scenario. */
struct world *settled_cluster_create(const struct scenario *scenario, uint64_t seed);
