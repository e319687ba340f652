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

/* The table of keys in settings.c says what each member means. */
struct autoscaler_settings {
    bool scales_down;
    LIST(enum expander) expanders;
    const int64_t *priorities; /* By pool; INT64_MIN for one that has none. */
    int64_t max_nodes, min_priority;
    double threshold;
    int64_t scan_us, new_pod_delay_us;
    int64_t unneeded_us, unready_us, after_add_us, after_delete_us, after_failure_us;
    int64_t max_removals, max_drains;
};

extern const struct key autoscaler_keys[];

/* The module's `read_cluster` hook. It reads what the table of keys cannot, and fills in the scenario's
 * `node_autoscaling`. */
void autoscaler_read_settings(const struct module_loading *loading, void *settings);
