/* The list of plugins, with kube-scheduler's default set and weights. Mirrors NewInTreeRegistry in
 * pkg/scheduler/framework/plugins/registry.go, and getDefaultPlugins in
 * pkg/scheduler/apis/config/v1/default_plugins.go. */
#include "plugins/registry.h"

static const struct registered_plugin built_in[] = {
    {&plugin_scheduling_gates, true, 0},
    {&plugin_priority_sort, true, 0},
    {&plugin_node_unschedulable, true, 0},
    {&plugin_node_name, true, 0},
    {&plugin_taint_toleration, true, 3},
    {&plugin_node_affinity, true, 2},
    {&plugin_node_ports, true, 0},
    {&plugin_node_resources_fit, true, 1},
    {&plugin_volume_restrictions, true, 0},
    {&plugin_node_volume_limits, true, 0},
    {&plugin_volume_binding, true, 0},
    {&plugin_volume_zone, true, 0},
    {&plugin_pod_topology_spread, true, 2},
    {&plugin_inter_pod_affinity, true, 2},
    {&plugin_dynamic_resources, true, 2},
    {&plugin_default_preemption, true, 0},
    {&plugin_balanced_allocation, true, 1},
    {&plugin_image_locality, true, 1},
    {&plugin_default_binder, true, 0},
    {&plugin_selector_spread, false, 0},
    {&plugin_node_prefer_avoid_pods, false, 0},
    {&plugin_first_in_first_out, false, 0},
    {&plugin_node_weight, false, 0},
    {&plugin_leftover_resources, false, 0},
    {&plugin_random, false, 0},
    {&plugin_first_fit, false, 0},
    {&plugin_data_locality, false, 0},
    {&plugin_round_robin_sort, false, 0},
    {&plugin_band_preemption, false, 0},
    {&plugin_least_stranded, false, 0},
    {&plugin_open_gpu_share, false, 0},
    {&plugin_simon, false, 0},
    {&plugin_fgd_score, false, 0},
    {&plugin_random_score, false, 0},
    {&plugin_dot_product_score, false, 0},
    {&plugin_gpu_clustering_score, false, 0},
    {&plugin_gpu_packing_score, false, 0},
    {&plugin_best_fit_score, false, 0},
    {&plugin_coscheduling, false, 0},
    {&plugin_volcano, false, 0},
    {&plugin_binpack, false, 0},
    {&plugin_capacity_scheduling, false, 0},
    {&plugin_target_load_packing, false, 0},
    {&plugin_predicted_load_packing, false, 0},
    {0},
};

const struct registered_plugin *registered_plugins = built_in;

static size_t count_plugins(void)
{
    size_t count = 0;
    while (registered_plugins[count].plugin)
        count++;
    return count;
}

void plugin_register(const struct plugin *plugin)
{
    size_t count = count_plugins();
    struct registered_plugin *longer = g_new0(struct registered_plugin, count + 2);
    memcpy(longer, registered_plugins, count * sizeof *longer);
    longer[count].plugin = plugin;
    if (registered_plugins != built_in)
        g_free((void *)registered_plugins);
    registered_plugins = longer;
}

const struct plugin *plugin_named(const char *name)
{
    const struct registered_plugin *entry = registered_plugins;
    while (entry->plugin && strcmp(entry->plugin->name, name) != 0)
        entry++;
    return entry->plugin;
}

const char **plugin_names(void)
{
    const char **names = g_new0(const char *, count_plugins() + 1);
    for (size_t i = 0; registered_plugins[i].plugin; i++)
        names[i] = registered_plugins[i].plugin->name;
    return names;
}
