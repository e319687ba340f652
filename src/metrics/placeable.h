/* Whether any policy could place a pod or start a gang, if it had the cluster to itself.
 *
 * This goes by sizes, node affinity and taints, and never asks the scheduler's own filters: a filter that turns a pod
 * away is part of the policy that is being judged. Where it is in doubt, it says yes. */
#pragma once

#include "scenario/demand_profile.h"
#include "world/world.h"

/* All zero but the first two fields is ready. */
struct placeable {
    struct world *world;
    symbol_list sized_pools; /* The question that is being asked may give these pools more nodes. */
    struct map by_class;     /* The machine or the pool that last could take a pod of this class. */
    struct map by_gang;
};

/* What is left of an empty node beside the pods of the scenario's DaemonSets. */
struct amounts allocatable_beside_daemons(const struct scenario *scenario, const struct node_spec *node);

/* How many more nodes the autoscaler, or the question, could give the pool. */
size_t placeable_growth(const struct placeable *placeable, const struct pool *pool);
/* Whether the pod suits the node, and fits in this much room on it. */
bool pod_fits_in(const struct pod *pod, const struct node_spec *node, struct amounts room);

bool pod_is_placeable(struct placeable *placeable, const struct pod_instance *instance);
/* For a member of a gang that has not started: whether the gang's minimum could ever be up at once. */
bool gang_is_placeable(struct placeable *placeable, const struct pod_instance *member);
void placeable_free(struct placeable *placeable);
