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
struct tally_rule {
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

struct tally {
    const struct topology *topology;
    VEC(int32_t) counts; /* By domain. */
    occupied_blocks *occupied;
    int64_t total;
    struct tally_rule rule;
    VEC(uint64_t) taken; /* Bits by node id, if the rule chooses nodes. */
    /* With tracks_least, over the domains that have a node which counts: */
    VEC(int32_t) nodes_in_domain, domains_with_count;
    int32_t live_domains, least;
};

static inline int32_t tally_domain(const struct tally *tally, const struct node *node)
{
    return topology_domain(tally->topology, node);
}

static inline int32_t tally_count(const struct tally *tally, int32_t domain)
{
    return (size_t)domain < tally->counts.count ? tally->counts.items[domain] : 0;
}

static inline int32_t tally_at(const struct tally *tally, const struct node *node)
{
    return tally_count(tally, tally_domain(tally, node));
}

static inline int32_t tally_at_position(const struct tally *tally, size_t position)
{
    return tally_count(tally, tally->topology->by_position.items[position]);
}

/* Of the `asked` nodes in a block of 64, those whose domain's count is above `most`. */
uint64_t tally_above(enum kernel kernel, const struct tally *tally, size_t block, uint64_t asked, int64_t most);

/* tally_at_position for each of the positions. */
void tally_at_positions(enum kernel kernel, const struct tally *tally, const uint32_t *positions, size_t count,
                        int32_t *counts);

/* Whether pods on this node are counted. */
bool tally_takes_node(const struct tally *tally, const struct node *node);

/* The least count among the live domains other than `domain`; INT32_MAX if there are none. */
int32_t tally_least_elsewhere(const struct tally *tally, int32_t domain);

struct census;
typedef VEC(struct node *) node_array;

/* Borrows `nodes`, which is by id, and `order`. */
struct census *census_create(const struct catalog *catalog, const node_array *nodes, const node_array *order);
void census_destroy(struct census *census);

const struct topology *census_topology(struct census *census, enum grouping grouping, symbol key);
const struct tally *census_tally(struct census *census, const struct tally_rule *rule);

/* For the cluster. `sign` is 1 or -1. A node is taken out before it changes and put back after, with its residents. */
void census_count_pod(struct census *census, const struct node *node, const struct resident *resident, int sign);
void census_count_node(struct census *census, const struct node *node, int sign);

void census_note_order(struct census *census);

/* Counts afresh, and aborts on a difference. */
void census_check(struct census *census);
