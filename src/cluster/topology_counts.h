/* Counts of placed pods by topology domain, kept up to date as pods and nodes come and go, so that no decision has to
 * walk the placed pods. A tally is made when it is first asked for, and is shared by all who ask for the same. */
#pragma once

#include "base/bits.h"
#include "base/kernel.h"
#include "cluster/node.h"

enum { NO_DOMAIN = -1, EMPTY_VALUE_DOMAIN = 0 };

enum grouping { GROUP_BY_LABEL, GROUP_BY_NODE, GROUP_ALL_TOGETHER };

/* Numbers the values of one node label. */
struct topology {
    enum grouping grouping;
    symbol key;
    VEC(int32_t) domains;     /* By node id. */
    VEC(int32_t) by_position; /* The same in the order of the last cluster_refresh, in whole blocks of 64. */
    VEC(uint32_t) places;     /* By domain: 1 + the position of one of its nodes, or 0. */
    uint64_t ordering;        /* Counts the changes to these two. */
    struct map values;
    size_t nodes_without;    /* Among those in order. */
    bool has_shared_domains; /* Likewise. */
};

static inline int32_t topology_domain(const struct topology *topology, const struct node *node)
{
    return topology->domains.items[node->id];
}

/* The arguments must outlive the cluster, and the two tests must read only them and what they are given. */
struct domain_counter_rule {
    uint64_t identity; /* Equal for rules whose tests give equal answers. */
    enum grouping grouping;
    symbol key;
    bool skips_terminating;
    bool unlabelled_as_empty; /* A node without the key is in EMPTY_VALUE_DOMAIN. */
    bool tracks_least;
    int (*count_pod)(const void *argument, const struct pod_spec *spec);
    const void *pod_argument;
    bool (*takes_node)(const void *argument, const struct node *node); /* NULL takes every node. */
    const void *node_argument;
};

/* Where each node is a domain of its own: the nodes of a block whose count is above 0. It is far smaller than the
 * counts, is worked out when first read, and is then kept up to date for as long as the topology's `ordering` lasts. */
struct occupied_block {
    uint64_t nodes, ordering;
};
typedef VEC(struct occupied_block) occupied_blocks;

struct domain_counter {
    const struct topology *topology;
    VEC(int32_t) counts; /* By domain. */
    occupied_blocks *occupied;
    int64_t total;
    struct domain_counter_rule rule;
    VEC(uint64_t) taken; /* Bits by node id, if the rule chooses nodes. */
    /* With tracks_least, over the domains that have a node which counts: */
    VEC(int32_t) nodes_in_domain, domains_with_count;
    int32_t live_domains, least;
};

static inline int32_t domain_counter_domain(const struct domain_counter *counter, const struct node *node)
{
    return topology_domain(counter->topology, node);
}

static inline int32_t domain_counter_count(const struct domain_counter *counter, int32_t domain)
{
    return (size_t)domain < counter->counts.count ? counter->counts.items[domain] : 0;
}

static inline int32_t domain_counter_at(const struct domain_counter *counter, const struct node *node)
{
    return domain_counter_count(counter, domain_counter_domain(counter, node));
}

static inline int32_t domain_counter_at_position(const struct domain_counter *counter, size_t position)
{
    return domain_counter_count(counter, counter->topology->by_position.items[position]);
}

/* Of the `asked` nodes in a block of 64, those whose domain's count is above `most`. */
uint64_t domain_counter_above(enum kernel kernel, const struct domain_counter *counter, size_t block, uint64_t asked,
                              int64_t most);

/* domain_counter_at_position for each of the positions. */
void domain_counter_at_positions(enum kernel kernel, const struct domain_counter *counter, const uint32_t *positions,
                                 size_t count, int32_t *counts);

/* Whether pods on this node are counted. */
bool domain_counter_takes_node(const struct domain_counter *counter, const struct node *node);

/* The least count among the live domains other than `domain`; INT32_MAX if there are none. */
int32_t domain_counter_least_elsewhere(const struct domain_counter *counter, int32_t domain);

struct topology_counts;
typedef VEC(struct node *) node_array;

/* Borrows `nodes`, which is by id, and `order`. */
struct topology_counts *topology_counts_create(const struct catalog *catalog, const node_array *nodes,
                                               const node_array *order);
void topology_counts_destroy(struct topology_counts *topology_counts);

const struct topology *topology_counts_topology(struct topology_counts *topology_counts, enum grouping grouping,
                                                symbol key);
const struct domain_counter *topology_counts_counter(struct topology_counts *topology_counts,
                                                     const struct domain_counter_rule *rule);

/* For the cluster. `sign` is 1 or -1. A node is taken out before it changes and put back after, with its residents. */
void topology_counts_count_pod(struct topology_counts *topology_counts, const struct node *node,
                               const struct placed_pod *placed, int sign);
void topology_counts_count_node(struct topology_counts *topology_counts, const struct node *node, int sign);

void topology_counts_note_order(struct topology_counts *topology_counts);

/* Counts afresh, and aborts on a difference. */
void topology_counts_check(struct topology_counts *topology_counts);
