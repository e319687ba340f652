/* A scenario's nodes, and the pools that they belong to. */
#pragma once

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "model/node_spec.h"

#define EVERY_POOL "*"

/* How a provider takes spot nodes away. */
struct spot_terms {
    int64_t mean_lifetime_us; /* 0 if it never does. */
    int64_t notice_us;
};

struct pool {
    symbol name;
    symbol_list zones; /* Where new nodes can be. A pool without zones has one, the empty symbol. */
    /* Templates for new nodes. Each kind of node in the pool has one for each zone, and the commonest kind comes
     * first. */
    LIST(const struct node_spec *) node_templates;
    size_t count, min_nodes, max_nodes;
    size_t traced_count; /* How many of the `count` nodes the trace adds at time zero. */
    bool is_declared;    /* The scenario names the pool. */
    bool is_autoscaled;
    bool is_provisioned; /* A provisioner chooses each new node, and does not go by the templates. */
    bool is_resized;     /* The scenario or the autoscaler decides the pool's size, and the trace does not. */
    int64_t boot_us;
    double price_per_hour, idle_watts, peak_watts; /* NaN if unknown. */
    struct spot_terms spot;
};

/* Whether something adds nodes to the pool for pending pods. */
static inline bool pool_is_elastic(const struct pool *pool)
{
    return pool->is_autoscaled || pool->is_provisioned;
}

struct type_list;

struct fleet {
    const struct type_list *types;       /* The instance types that its pools can name. */
    VEC(const struct node_spec *) nodes; /* At time zero. */
    LIST(struct pool) pools;
    struct map pools_by_name; /* The default pool is also under the empty symbol. */
    struct map cutoffs;       /* By a node's name; see fleet_cutoff_us. */
    struct map label_prices;  /* The prices that follow from nodes' instance types, by fleet_price_key. */
    bool is_resized;
};

/* Returns NULL if the node is in no pool that the scenario knows. */
static inline const struct pool *fleet_pool_of(const struct fleet *fleet, const struct node_spec *node)
{
    return map_get(&fleet->pools_by_name, (uintptr_t)node->pool);
}

static inline bool fleet_resizes(const struct fleet *fleet, const struct node_spec *node)
{
    const struct pool *pool = fleet_pool_of(fleet, node);
    return pool && pool->is_resized;
}

/* A node of the input has the same key as its copies in its pool. */
static inline uint64_t fleet_price_key(const struct node_spec *node)
{
    return hash_address(hash_address(0, node->original), node->pool);
}

/* Returns the node's price per hour: its pool's, or else its own, or else that of its instance type. */
static inline double fleet_price_of(const struct fleet *fleet, const struct node_spec *node)
{
    if (node->has_own_price)
        return node->price_per_hour;
    const struct pool *pool = fleet_pool_of(fleet, node);
    if (pool && pool->price_per_hour >= 0)
        return pool->price_per_hour;
    const double *by_labels = node->price_per_hour >= 0 ? NULL : map_get(&fleet->label_prices, fleet_price_key(node));
    return by_labels ? *by_labels : node->price_per_hour;
}

/* Returns the time from which the input's events about this node are ignored. That is 0 for a node that a resized
 * pool leaves out, and usually TIME_NEVER otherwise. */
static inline int64_t fleet_cutoff_us(const struct fleet *fleet, symbol node)
{
    const int64_t *cutoff_us = map_get(&fleet->cutoffs, (uintptr_t)node);
    return cutoff_us ? *cutoff_us : TIME_NEVER;
}

/* What the rest of podsim knows of the module that adds and removes nodes. That module fills it in. */
struct node_autoscaling {
    bool is_on;
    int32_t min_priority; /* Pods below this priority cause no scale-up. */
    size_t max_nodes;     /* In the whole cluster. */
    /* The longest time from a pod's arrival until a node is ordered for it, apart from batching. */
    int64_t reaction_us;

    /* For a provisioner, such as Karpenter. Its nodes need not be in any of the fleet's pools. */
    bool has_provisioner;
    int64_t provisioning_us; /* The longest time from a pod's arrival until its new node joins. */
    struct spot_terms spot;
};
