/* Builds a scenario's pools from `cluster.pools` and from the nodes in its files and traces. */
#pragma once

#include "readers/traces/trace_builder.h"
#include "scenario/pools/pool_sizing.h"
#include "world/fleet.h"

/* The settings that a fleet is made from. */
struct fleet_request {
    const struct doc *pools, *zones; /* cluster.pools and cluster.zones. */
    struct type_list *types;
    bool with_autoscaler;    /* No pool is autoscaled without it. */
    symbol_list provisioned; /* The pools that a provisioner manages. */
};

/* Fills in `fleet`. `need` is what the workload asks for, or NULL if that has not been measured. */
void pools_read(struct read_context *in, struct fleet_request request, const struct objects *objects,
                const struct loaded_workload *workload, const struct need *need, struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* Prices by their labels the nodes that events apply, if they have no other price. */
void pools_price_later_nodes(struct read_context *in, struct scenario *scenario);
