/* Karpenter's options from the scenario's `karpenter`, with the NodePools and the nodes that they have at time zero. */
#pragma once

#include "modules/karpenter/node_pool.h"

enum karpenter_version { KARPENTER_1_13, KARPENTER_1_14 };

/* What the input says of a node that Karpenter manages. The times are before time zero, and so negative. */
struct adopted_node {
    symbol name;
    const struct node_pool *pool;
    struct claim_terms terms;
    int64_t created_us, last_pod_event_us;
    bool is_drifted, is_deleted;
};

/* A NodePool that an event applies. */
struct later_pool {
    const struct doc *object;
    const struct node_pool *pool;
};

/* The table of keys in settings.c says what the first members mean. */
struct karpenter_settings {
    int version;
    int64_t boot_us, batch_idle_us, batch_max_us;
    int ignores_preferences, relaxes_min_values;
    bool replaces_spot_with_spot;

    LIST(const struct node_pool *) pools;
    LIST(struct later_pool) later_pools;
    size_t pools_read;
    bool has_soft_taints; /* Some pool has a PreferNoSchedule taint. */
    LIST(struct adopted_node) adopted;
    symbol disrupted_taint, node_pool_label;
};

extern const struct key karpenter_keys[];
extern const struct object_kind karpenter_kinds[];

/* The module's hooks for loading. */
void karpenter_claim_pools(const struct module_loading *loading, symbol_array *names);
void karpenter_read_cluster(const struct module_loading *loading, void *own);
bool karpenter_configure(const struct module_loading *loading, void *own);

/* migration.c: returns a NodePool that stands in for a node group. */
struct node_pool *node_pool_for_group(const struct module_loading *loading, const struct pool *group);
/* adoption.c: fills in `adopted`. */
void adopted_nodes_find(const struct module_loading *loading, struct karpenter_settings *settings);
