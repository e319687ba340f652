/* A scenario's nodes, by pool. */
#pragma once

#include "base/clock.h"
#include "base/map.h"
#include "model/node_spec.h"

struct pool {
    symbol name;
    symbol_list zones; /* Of new nodes. A pool without zones has one, the empty symbol. */
    /* For each kind of node in it, the commonest first, there is a pattern for each zone. */
    LIST(const struct node_spec *) patterns;
    size_t count, least, most;
    size_t traced_count; /* Of those, the ones that a trace joins at time zero. */
    bool is_declared;    /* The scenario names it. */
    bool is_autoscaled;
    bool is_resized; /* Its size is the scenario's or the autoscaler's business, and not the trace's. */
    int64_t boot_us;
    double price_per_hour, idle_watts, peak_watts; /* NaN if unknown. */
    int64_t mean_lifetime_us, notice_us;           /* Of a spot node; else the first is TIME_NEVER. */
};

struct fleet {
    VEC(const struct node_spec *) nodes; /* At time zero. */
    LIST(struct pool) pools;
    struct map pools_by_name; /* The default one is also under the empty symbol. */
    struct map cutoffs;       /* From a node's name to the time from which the input no longer speaks for it. */
    bool is_resized;
};

/* NULL if the node is in no pool that the scenario knows. */
static inline const struct pool *fleet_pool_of(const struct fleet *fleet, const struct node_spec *node)
{
    return map_get(&fleet->pools_by_name, (uintptr_t)node->pool);
}

static inline bool fleet_resizes(const struct fleet *fleet, const struct node_spec *node)
{
    const struct pool *pool = fleet_pool_of(fleet, node);
    return pool && pool->is_resized;
}

static inline double fleet_price_of(const struct fleet *fleet, const struct node_spec *node)
{
    const struct pool *pool = fleet_pool_of(fleet, node);
    return pool && pool->price_per_hour >= 0 ? pool->price_per_hour : node->price_per_hour;
}

/* 0 for a node that a resized pool does without; else usually TIME_NEVER. */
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
    int64_t
        reaction_us; /* The longest time from a pod's arrival until a node is ordered for it, apart from batching. */
};
