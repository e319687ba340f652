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
    bool evicts_local_storage_pods, evicts_daemon_set_pods, evicts_system_critical_pods;
    bool ignores_pvc_pods, ignores_pods_without_pdb, ignores_pods_with_resource_claims, checks_node_fit;
    bool obeys_no_eviction; /* Its noEvictionPolicy is Mandatory. */
    int32_t priority_threshold;
    int64_t min_replicas, min_pod_age_us;
    struct selector labels;
    struct selector nodes; /* The nodes on which nodeFit looks for a place. */
};

/* The arguments of LowNodeUtilization and HighNodeUtilization. */
struct utilization_bounds {
    uint64_t resources;                               /* A bit for each resource that has thresholds. */
    double low[RESOURCE_LIMIT], high[RESOURCE_LIMIT]; /* `thresholds` and `targetThresholds`, in percent. */
    bool are_deviations, is_measured, only_thresholding_resources;
    int64_t number_of_nodes, max_per_node; /* `numberOfNodes` and `evictionLimits.node`. */
};

/* The states of a bound pod that podsim tells apart, as bits. */
enum pod_state {
    POD_STATE_STARTING = 1,
    POD_STATE_READY = 2,
    POD_STATE_CRASHING = 4,
    POD_STATE_CANNOT_START = 8,
    POD_STATES_ALL = 15,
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
    bool enforces_hard, enforces_soft; /* Which kinds of spread constraint, node affinity or taint it enforces. */
    bool soft_comes_first;             /* `nodeAffinityType` starts with the preferred kind. */
    bool checks_fit;                   /* `topologyBalanceNodeFit`. */
    bool has_included_taints;          /* An empty list includes no taint, and an absent one includes all. */
    symbol_list included_taints, excluded_taints;
    int64_t max_lifetime_us;
    unsigned states; /* PodLifeTime's `states`, as a mask of enum pod_state. */
};

/* The table of keys in descheduler.c says what the first members mean. */
struct descheduler_settings {
    bool is_enabled, has_baseline;
    int64_t start_us, interval_us; /* The interval is TIME_NEVER for a single pass. */
    struct selector nodes;
    int64_t max_per_node, max_per_namespace, max_total; /* Limits on the evictions in one pass. */
    int64_t grace_us;                                   /* -1 leaves each pod its own grace period. */
    LIST(struct strategy) strategies;                   /* In the order in which they run. */
};

/* policy/policy.c: fills in the rest of the settings from the scenario's `descheduler.policy`. */
void descheduler_read_policy(const struct module_loading *loading, struct descheduler_settings *rules);
