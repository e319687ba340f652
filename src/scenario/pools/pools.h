/* Builds a scenario's pools from `cluster.pools` and from the nodes in its files and traces. */
#pragma once

#include "readers/traces/trace_builder.h"
#include "scenario/pools/pool_sizing.h"
#include "world/fleet.h"

/* Fills in `fleet`. No pool is autoscaled unless `with_autoscaler` is set. `need` is what the workload asks for, or
 * NULL if that has not been measured. */
void pools_read(struct read_context *in, const struct doc *pools, bool with_autoscaler, const struct objects *objects,
                const struct loaded_workload *workload, const struct need *need, struct fleet *fleet);
void fleet_free(struct fleet *fleet);
