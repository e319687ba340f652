/* What the real scheduler may have chosen when it scored only a sample of the nodes that fit. It walks the nodes in a
 * ring, from a start that the recording does not show, until it has found enough. A *run* is one such sample. */
#pragma once

#include "sim/verify/follower.h"

/* The order of each zone's nodes in the scheduler's cache. It takes a node from each zone in turn. */
enum node_order {
    ORDER_AS_SEEN, /* That of the input, and then the order in which nodes joined. */
    ORDER_BY_AGE,  /* The scheduler has run since before the nodes were created. */
    ORDER_BY_NAME, /* It listed them when it started. */
    ORDER_UNKNOWN, /* No order explains the recording, so a sample may be any nodes. */
};

struct sampler {
    const struct cluster *cluster;
    enum node_order order;
    struct ordered_nodes {
        VEC(uint32_t) positions;
        uint64_t node_version;
    } orders[ORDER_UNKNOWN];

    /* The nodes that fit the present binding's pod, in order. The chosen node is the first. */
    VEC(uint32_t) ring;
    VEC(int32_t) totals, by_position;
    size_t run_length;
    VEC(uint32_t) run;
};

/* Finds the order that best explains the recording. This plays it, and leaves the follower somewhere in it. */
void sampler_init(struct sampler *sampler, struct follower *follower);
void sampler_free(struct sampler *sampler);

/* Takes in a binding whose node fits. */
void sampler_load(struct sampler *sampler, const struct node *chosen, const struct node_ranking *ranking);

/* Returns the run in which this many nodes come before the chosen one. It lasts until the next call. */
position_list sampler_run(struct sampler *sampler, size_t before);

/* Whether the chosen node is among the best of some sample. Unless `is_thorough`, it tries only the likeliest. */
bool sampler_allows(struct sampler *sampler, struct pipeline *pipeline, bool is_thorough);

/* Returns the chance that the scheduler chooses a node, if the order of the nodes is unknown. `tied` includes the node
 * itself. */
double chance_by_rank(size_t feasible, size_t run_length, size_t better, size_t tied);

/* Returns the logarithm of the chance of a binding, given its chance under a configuration. A few bindings agree with
 * no configuration, because the scheduler's view lagged, so those must not rule one out. */
double log_chance_with_noise(double chance, size_t feasible);
