/* Data locality: how much of a pod's input is on a node, or in its rack. */
#pragma once

#include "cluster/cluster.h"

/* Shares of the input: on the node, elsewhere in its rack, and beyond. */
struct locality_shares {
    double local, in_rack, remote;
};

/* A `node` of NULL stands for a node in the rack that holds none of the input. If `rack` is NULL too, it stands for a
 * node in no rack. */
struct locality_shares locality_shares_in(const struct cluster *cluster, const struct input_data *data,
                                          const struct node *node, symbol rack);

static inline struct locality_shares locality_shares_of(const struct cluster *cluster, const struct input_data *data,
                                                        const struct node *node)
{
    return locality_shares_in(cluster, data, node, node->rack);
}

/* Quincy's measure, from 0 to 2: a byte from another rack counts double. */
static inline double locality_distance(struct locality_shares shares)
{
    return shares.in_rack + 2 * shares.remote;
}
