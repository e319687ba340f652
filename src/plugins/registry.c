#include "plugins/registry.h"

#include "base/check.h"
#include "sched/config.h"

/* One of a profile's places is for its extenders, as one here is for the NULL. */
static struct registered_plugin all[PROFILE_PLUGIN_LIMIT] = {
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
    {&plugin_dynamic_resources, true, 0},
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
};

const struct registered_plugin *const registered_plugins = all;

bool plugin_register(const struct plugin *plugin)
{
    size_t count = 0, loaded = 0;
    for (; all[count].plugin; count++)
        loaded += all[count].plugin->configure_loaded != NULL;
    CHECK(count - loaded + LOADED_PLUGIN_LIMIT < COUNT_OF(all));
    if (loaded < LOADED_PLUGIN_LIMIT)
        all[count].plugin = plugin;
    return loaded < LOADED_PLUGIN_LIMIT;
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
    const char **names = g_new0(const char *, COUNT_OF(all));
    for (size_t i = 0; registered_plugins[i].plugin; i++)
        names[i] = registered_plugins[i].plugin->name;
    return names;
}
