/* A scenario's `cluster.pools`, with the pools that its files and its trace bring along. */
#pragma once

#include "readers/traces/trace_builder.h"
#include "scenario/pools/pool_sizing.h"
#include "world/fleet.h"

/* Pools that have a `max` are autoscaled only `with_autoscaler`. `need` is NULL unless it is known already. */
void pools_read(struct read_context *in, const struct doc *pools, bool with_autoscaler, const struct objects *objects,
                const struct loaded_workload *workload, const struct need *need, struct fleet *fleet);
void fleet_free(struct fleet *fleet);
