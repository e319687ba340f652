/* Data locality: how much of a pod's input is on a node, or in its rack. */
#pragma once

#include "cluster/cluster.h"

/* Shares of the input: on the node, elsewhere in its rack, and beyond. */
struct nearness {
    double local, in_rack, remote;
};

/* A `node` of NULL stands for a node in the rack that holds none of the input. If `rack` is NULL too, it stands for a
 * node in no rack. */
struct nearness nearness_in(const struct cluster *cluster, const struct input_data *data, const struct node *node,
                            symbol rack);

static inline struct nearness nearness_of(const struct cluster *cluster, const struct input_data *data,
                                          const struct node *node)
{
    return nearness_in(cluster, data, node, node->rack);
}

/* Quincy's measure, from 0 to 2: a byte from another rack counts double. */
static inline double nearness_distance(struct nearness nearness)
{
    return nearness.in_rack + 2 * nearness.remote;
}
