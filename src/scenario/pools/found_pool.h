/* The nodes of the input that belong to one pool, in the order in which a shrinking pool keeps them. */
#pragma once

#include "model/objects.h"
#include "model/read_context.h"

struct found_node {
    const struct node_spec *spec;
    bool is_initial; /* It is there at time zero. */
    bool is_traced;  /* It comes from a trace, and not from the cluster's files. */
    double load;     /* What its pods request, with 4Gi of memory counted as a core. */
    size_t kind; /* Nodes of one kind have the same size, type, capacity type and taints. Kind 0 is the commonest. */
    double rank; /* The sort key, while the pool is being arranged. */
    symbol zone;
};

struct found_pool {
    symbol name;
    VEC(struct found_node) nodes;
    size_t initial_count, kind_count;
    bool is_replaced; /* The scenario gives the pool an instance type, so new nodes take the place of all these. */
    symbol_array zones;
};

/* Numbers the kinds of node, and sorts the nodes so that every prefix of the list is spread evenly over the zones and
 * has the pool's mix of kinds. Empty, cordoned and unready nodes come late, and those that join after time zero come
 * last. */
void found_pool_arrange(const struct catalog *catalog, struct found_pool *pool);

/* Returns a node of this kind to copy. It is in the given zone if the pool has such a node there. */
const struct node_spec *found_pool_model(const struct found_pool *pool, size_t kind, symbol zone);
void found_pool_free(struct found_pool *pool);
