/* Every plugin that podsim has. A new one is declared here and listed in registry.c. */
#pragma once

#include "sched/plugin.h"

extern const struct plugin plugin_scheduling_gates, plugin_priority_sort, plugin_default_binder,
    plugin_dynamic_resources;
extern const struct plugin plugin_node_unschedulable, plugin_node_name, plugin_taint_toleration, plugin_node_affinity,
    plugin_node_ports, plugin_image_locality;
extern const struct plugin plugin_node_resources_fit, plugin_balanced_allocation;
extern const struct plugin plugin_volume_restrictions, plugin_node_volume_limits, plugin_volume_binding,
    plugin_volume_zone;
extern const struct plugin plugin_pod_topology_spread, plugin_inter_pod_affinity;
extern const struct plugin plugin_default_preemption;
extern const struct plugin plugin_selector_spread, plugin_node_prefer_avoid_pods;
extern const struct plugin plugin_first_in_first_out, plugin_node_weight, plugin_leftover_resources, plugin_random,
    plugin_first_fit, plugin_data_locality, plugin_round_robin_sort, plugin_band_preemption, plugin_least_stranded;

extern const struct plugin plugin_open_gpu_share, plugin_simon, plugin_fgd_score, plugin_random_score,
    plugin_dot_product_score, plugin_gpu_clustering_score, plugin_gpu_packing_score, plugin_best_fit_score;

extern const struct plugin plugin_coscheduling, plugin_volcano, plugin_binpack, plugin_capacity_scheduling;
extern const struct plugin plugin_target_load_packing, plugin_predicted_load_packing;

struct registered_plugin {
    const struct plugin *plugin;
    bool is_default;
    int32_t default_weight;
};

/* The list ends with a NULL plugin. The default plugins come first, in kube-scheduler's order. */
extern const struct registered_plugin *registered_plugins;

/* Adds a plugin for the rest of the process. It moves `registered_plugins`, so call it before any thread runs. */
void plugin_register(const struct plugin *plugin);

/* NULL if there is none of that name. */
const struct plugin *plugin_named(const char *name);

/* The names of all plugins, ending with NULL. The caller frees the array, but not the names. */
const char **plugin_names(void);
