/* The descheduler's settings: its DeschedulerPolicy as it has been read, and when it runs. */
#pragma once

#include "modules/module.h"

/* The deschedule plugins come before the balance plugins. */
enum strategy_kind {
    STRATEGY_POD_LIFE_TIME,
    STRATEGY_NODE_AFFINITY,
    STRATEGY_NODE_TAINTS,
    STRATEGY_ANTI_AFFINITY,
    STRATEGY_RESTARTS,
    STRATEGY_FAILED_PODS,
    STRATEGY_DUPLICATES,
    STRATEGY_LOW_UTILIZATION,
    STRATEGY_HIGH_UTILIZATION,
    STRATEGY_TOPOLOGY_SPREAD,
    STRATEGY_KINDS,
    FIRST_BALANCING_STRATEGY = STRATEGY_DUPLICATES,
};

/* The arguments of the DefaultEvictor. */
struct evictor {
    bool takes_local_storage, takes_daemons, takes_critical;
    bool spares_claims, spares_unbudgeted, needs_fit;
    int32_t priority_threshold;
    int64_t least_replicas, least_age_us;
    struct selector labels;
    struct selector nodes; /* The nodes on which nodeFit looks for a place. */
};

/* The arguments of LowNodeUtilization and HighNodeUtilization. */
struct utilization_bounds {
    uint64_t resources; /* A bit for each resource that has thresholds. */
    double low[RESOURCE_LIMIT], high[RESOURCE_LIMIT]; /* `thresholds` and `targetThresholds`, in percent. */
    bool are_deviations, is_measured, takes_only_users;
    int64_t least_nodes, most_per_node; /* `numberOfNodes` and `evictionLimits.node`. */
};

/* One enabled plugin of one profile, with its arguments. */
struct strategy {
    enum strategy_kind kind;
    const char *name;
    const struct evictor *evictor;
    symbol_list included_namespaces, excluded_namespaces;
    struct selector labels;

    /* Each kind of strategy uses only some of these. */
    struct utilization_bounds utilization;
    symbol_list excluded_owner_kinds;
    bool takes_hard, takes_soft; /* Which kinds of spread constraint, node affinity or taint it enforces. */
    bool checks_fit; /* `topologyBalanceNodeFit`. */
    symbol_list included_taints, excluded_taints;
    int64_t max_lifetime_us;
    bool takes_running, takes_starting; /* PodLifeTime's `states`. */
};

/* The table of keys in descheduler.c says what the first members mean. */
struct descheduler_settings {
    bool is_enabled, has_baseline;
    int64_t start_us, interval_us; /* The interval is TIME_NEVER for a single pass. */
    struct selector nodes;
    int64_t most_per_node, most_per_namespace, most_in_all; /* Limits on the evictions in one pass. */
    int64_t grace_us; /* -1 leaves each pod its own grace period. */
    LIST(struct strategy) strategies;                       /* In the order in which they run. */
    const struct scheduler_config *fit;                     /* The filters behind nodeFit. */
};

/* policy/policy.c: fills in the rest of the settings from the scenario's `descheduler.policy`. */
void descheduler_read_policy(const struct module_loading *loading, struct descheduler_settings *rules);
