/* The nodes of the input that belong to one pool, and the making of more like them. */
#pragma once

#include "model/objects.h"
#include "model/read_context.h"

struct found_node {
    const struct node_spec *spec;
    bool is_initial, is_traced;
    double load; /* What its pods ask for, with 4Gi counted as a core. */
    size_t kind; /* Of size and taints; 0 is the commonest. */
    double rank;
    symbol zone;
};

struct found_pool {
    symbol name;
    VEC(struct found_node) nodes;
    size_t initial_count, kind_count;
    symbol_array zones;
};

/* Numbers the kinds, and orders the nodes so that any number of the first are even over the zones and have the pool's
 * mix of kinds. Empty and broken nodes come late, and those that join after time zero last. */
void found_pool_arrange(const struct catalog *catalog, struct found_pool *pool);
/* A node of this kind, in this zone if there is one. */
const struct node_spec *found_pool_model(const struct found_pool *pool, size_t kind, symbol zone);
void found_pool_free(struct found_pool *pool);
