/* Decides whether any policy could place a pod or start a gang, if it had the cluster to itself.
 *
 * This goes by sizes, node affinity and taints. It never asks the scheduler's own filters, because a filter that
 * rejects a pod is part of the policy that is being judged. When in doubt, it says yes. */
#pragma once

#include "scenario/demand_profile.h"
#include "world/world.h"

/* Set the first two members; the rest starts as zeroes. */
struct placeable {
    struct world *world;
    symbol_list sized_pools; /* The pools to which a capacity search may add nodes. */
    struct map by_class;     /* The cached answers for pods. */
    struct map by_gang;      /* The cached answers for gangs. */
};

/* Returns the node's allocatable, less the requests of the DaemonSet pods that would run on it. */
struct amounts allocatable_beside_daemons(const struct scenario *scenario, const struct node_spec *node);

/* Returns how many more nodes the autoscaler or a capacity search could give the pool. */
size_t placeable_growth(const struct placeable *placeable, const struct pool *pool);
/* Whether the pod's node affinity and tolerations allow the node, and its requests fit into `free_resources`. */
bool pod_fits_in(const struct pod *pod, const struct node_spec *node, struct amounts free_resources);

bool pod_is_placeable(struct placeable *placeable, const struct pod_instance *instance);
/* For a member of a gang that has not started: whether the gang's minimum could ever be up at once. */
bool gang_is_placeable(struct placeable *placeable, const struct pod_instance *member);
void placeable_free(struct placeable *placeable);
