/* Counts of placed pods by topology domain, such as a zone or a host. kube-scheduler recounts the pods in each cycle.
 * Here the counts are kept up to date as pods and nodes come and go. A counter is made when it is first asked for, and
 * is shared by all who ask for the same rule. */
#pragma once

#include "base/bits.h"
#include "base/kernel.h"
#include "cluster/node.h"

enum { NO_DOMAIN = -1, EMPTY_VALUE_DOMAIN = 0 };

enum grouping { GROUP_BY_LABEL, GROUP_BY_NODE, GROUP_ALL_TOGETHER };

/* Divides the nodes into numbered domains, usually by the value of one label. */
struct topology {
    enum grouping grouping;
    symbol key;
    VEC(int32_t) domains; /* By node id. */
    /* The domains by position as of the last cluster_refresh, padded to blocks of 64. */
    VEC(int32_t) by_position;
    VEC(uint32_t) places; /* By domain: 1 + the position of one of its nodes, or 0. */
    uint64_t ordering;    /* Rises whenever `by_position` and `places` are rebuilt. */
    struct map values;
    size_t nodes_without;    /* How many present nodes are in no domain. */
    bool has_shared_domains; /* Whether any domain has more than one present node. */
};

static inline int32_t topology_domain(const struct topology *topology, const struct node *node)
{
    vec_assume_items(&topology->domains);
    return topology->domains.items[node->id];
}

/* Says which pods a counter counts, and on which nodes. The two arguments must live as long as the cluster, and the two
 * functions must read nothing but their parameters. */
struct domain_counter_rule {
    uint64_t identity; /* Equal for rules that count the same pods. */
    enum grouping grouping;
    symbol key;
    bool skips_terminating;
    bool unlabelled_as_empty; /* A node without the key is in EMPTY_VALUE_DOMAIN. */
    bool tracks_min;          /* Keep the lowest count of any domain, which a skew is measured from. */
    int (*count_pod)(const void *argument, const struct pod_spec *spec);
    const void *pod_argument;
    bool (*selects_node)(const void *argument, const struct node *node); /* NULL selects every node. */
    const void *node_argument;
    uint64_t node_identity; /* Equal for rules that select the same nodes. */
};

/* For a topology in which each node is its own domain: the nodes of a block whose count is above 0. This is far smaller
 * than the counts. It is worked out when first read, and is kept up to date until the topology's `ordering` changes. */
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
    const struct node_set *nodes; /* Those that the rule selects. Many counters share one set. */
    /* The rest is kept only with tracks_min. It covers the *live* domains, which are those with a selected node. */
    VEC(int32_t) domains_with_count;
    int32_t live_domains, min_count;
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

/* Returns those of the `asked` nodes in a block of 64 whose domain's count is above `limit`. */
uint64_t domain_counter_above(enum kernel kernel, const struct domain_counter *counter, size_t block, uint64_t asked,
                              int64_t limit);

/* domain_counter_at_position for each of the positions. */
void domain_counter_at_positions(enum kernel kernel, const struct domain_counter *counter, const uint32_t *positions,
                                 size_t count, int32_t *counts);

/* Whether pods on this node are counted. */
bool domain_counter_selects_node(const struct domain_counter *counter, const struct node *node);

/* The lowest count among the live domains other than `domain`, or INT32_MAX if there are none. */
int32_t domain_counter_min_elsewhere(const struct domain_counter *counter, int32_t domain);

struct topology_counts;
typedef VEC(struct node *) node_array;

/* Borrows `nodes`, which is by id, and `order`. */
struct topology_counts *topology_counts_create(const struct catalog *catalog, const node_array *nodes,
                                               const node_array *order);
void topology_counts_destroy(struct topology_counts *topology_counts);

/* Finds or makes a topology. It lasts as long as `topology_counts`. */
const struct topology *topology_counts_topology(struct topology_counts *topology_counts, enum grouping grouping,
                                                symbol key);

/* Finds or makes the counter for a rule. It lasts as long as `topology_counts`. */
const struct domain_counter *topology_counts_counter(struct topology_counts *topology_counts,
                                                     const struct domain_counter_rule *rule);

/* The cluster calls this when a pod is added (`sign` 1) or removed (-1). */
void topology_counts_count_pod(struct topology_counts *topology_counts, const struct node *node,
                               const struct placed_pod *placed, int sign);

/* The cluster calls this with -1 before a node changes, and with 1 afterwards. It covers the node's pods too. */
void topology_counts_count_node(struct topology_counts *topology_counts, const struct node *node, int sign);

/* The cluster calls this after the order of the nodes has changed. */
void topology_counts_note_order(struct topology_counts *topology_counts);

/* Recounts some of the counters, and aborts on a difference. */
void topology_counts_check(struct topology_counts *topology_counts);
