/* The cluster autoscaler's flags, from the scenario's `autoscaler`. */
#pragma once

#include "modules/module.h"

enum expander {
    EXPANDER_LEAST_WASTE,
    EXPANDER_MOST_PODS,
    EXPANDER_LEAST_NODES,
    EXPANDER_RANDOM,
    EXPANDER_PRIORITY,
    EXPANDER_PRICE
};

/* The bounds of coresTotal or memoryTotal. A bound of 0 sets no limit. */
struct total_range {
    int64_t min, max;
};

/* The table of keys in settings.c says what each member means. */
struct autoscaler_settings {
    int64_t scan_us, min_priority, ok_unready;
    double max_unready_percent;
    struct total_range cores_total, memory_total;

    LIST(enum expander) expanders;
    const int64_t *priorities; /* By pool; INT64_MIN for one that has none. */
    int64_t max_nodes, max_per_scale_up, new_pod_delay_us;
    bool scales_from_zero, enforces_min_size, balances;
    symbol_list balancing_labels, ignored_labels;
    double memory_ratio, allocatable_ratio, free_ratio;

    bool scales_down, removes_unready, ignores_daemon_sets, ignores_mirror_pods, delays_are_local;
    bool skips_system_pods, skips_local_storage, skips_custom_controllers;
    double threshold, gpu_threshold;
    int64_t min_replicas, system_pod_timeout_us;
    int64_t unneeded_us, unready_us, recheck_us, after_add_us, after_delete_us;
    int64_t max_removals, max_drains, max_soft_taints;
    int64_t after_taint_us, max_eviction_us, max_grace_s;
};

extern const struct key autoscaler_keys[];

/* Whether this key under `autoscaler` can have the value. */
bool autoscaler_value_is_valid(const struct key *key, const char *text);

/* The module's `read_cluster` hook. It reads what the table of keys cannot, and fills in the scenario's
 * `node_autoscaling`. */
void autoscaler_read_settings(const struct module_loading *loading, void *settings);
