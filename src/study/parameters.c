/* Chooses the default parameters of a search, and finds the value that each has in the user's configuration. */
#include "study/parameters.h"

#include "config/config_doc.h"
#include "plugins/registry.h"

#define STRATEGY_KEY "args.NodeResourcesFit.scoringStrategy."

/* Whether the plugin can score the scenario's nodes differently. Tuning the weight of one that cannot would waste
 * the budget. */
static bool can_matter(const struct scenario *scenario, const struct plugin *plugin)
{
    bool prefers_nodes = false, relates = false, spreads = scenario->objects->groups.count, has_images = false,
         has_soft_taints = false;
    FOR_EACH (item, scenario->catalog->specs) {
        const struct pod_spec *spec = *item;
        prefers_nodes |= spec->node_affinity.preferred.count > 0;
        relates |= spec->pod_affinity.preferred.count || spec->pod_affinity.required.count;
        spreads |= pod_spec_is_spread_with_owner(spec);
        FOR_EACH (constraint, spec->spread)
            spreads |= !constraint->hard;
    }
    FOR_EACH (node, scenario->nodes) {
        has_images |= (*node)->images.count > 0;
        has_soft_taints |= taints_untolerated((*node)->taints, EFFECT_PREFER_NO_SCHEDULE, (toleration_list){0}) > 0;
    }
    return plugin == &plugin_node_affinity         ? prefers_nodes
           : plugin == &plugin_inter_pod_affinity  ? relates
           : plugin == &plugin_pod_topology_spread ? spreads
           : plugin == &plugin_image_locality      ? has_images
           : plugin == &plugin_taint_toleration    ? has_soft_taints
                                                   : plugin->score != NULL;
}

static void add_range(struct arena *arena, struct doc *ranges, const char *key, const char *const *values)
{
    struct where where = {"tune", 0};
    struct doc *list = doc_append(ranges, arena_text(arena, key, strlen(key)), doc_new(arena, DOC_LIST, where));
    for (; *values; values++)
        doc_append(list, NULL, doc_new_scalar(arena, *values, where));
}

static const struct doc *default_ranges(struct arena *arena, const struct scenario *scenario)
{
    struct doc *ranges = doc_new(arena, DOC_MAP, (struct where){0});
    const struct profile *profile = scenario->config->default_profile;
    bool scores_fit = false, has_gpus = false;
    for (size_t i = 0; i < profile->points[POINT_SCORE].count; i++) {
        const struct plugin *plugin = profile->plugins[profile->points[POINT_SCORE].slots[i]].plugin;
        scores_fit |= plugin == &plugin_node_resources_fit;
        if (can_matter(scenario, plugin))
            add_range(arena, ranges, FORMAT("weights.%s", plugin->name),
                      NAMES("0", "1", "2", "3", "5", "10", "20", "50") + (plugin == &plugin_node_resources_fit));
    }
    FOR_EACH (node, scenario->nodes)
        has_gpus |= node_spec_allocatable(*node, RESOURCE_GPU) > 0;
    if (scores_fit)
        add_range(arena, ranges, STRATEGY_KEY "type", NAMES("LeastAllocated", "MostAllocated"));
    for (const char *const *name = NAMES("nvidia.com/gpu", "cpu", "memory") + !has_gpus; scores_fit && *name; name++)
        add_range(arena, ranges, FORMAT(STRATEGY_KEY "resources.%s.weight", *name), NAMES("1", "2", "5", "10", "30"));
    return ranges;
}

static const struct doc *current_strategy(const struct scenario *scenario)
{
    const struct doc *profile = doc_first(doc_get(scenario->config_doc, "profiles"));
    for (const struct profile *at = scenario->config->profiles.items; at != scenario->config->default_profile; at++)
        profile = profile->next;
    return doc_at(entry_find(doc_get(profile, "pluginConfig"), "NodeResourcesFit"), "args.scoringStrategy");
}

/* Returns the key's value in the scenario's configuration, or NULL if it is not known. */
static const char *current_value(struct arena *arena, const struct scenario *scenario, const char *key)
{
    const struct profile *profile = scenario->config->default_profile;
    for (size_t slot = 0; slot < profile->plugin_count; slot++)
        if (strcmp(key, FORMAT("weights.%s", profile->plugins[slot].plugin->name)) == 0)
            return arena_format(arena, "%d", profile_score_weight(profile, slot));
    const struct doc *strategy = current_strategy(scenario), *resources = doc_get(strategy, "resources");
    if (strcmp(key, STRATEGY_KEY "type") == 0)
        return strategy ? doc_text_at(strategy, "type") : "LeastAllocated";
    DOC_EACH (resource, resources)
        if (strcmp(key, FORMAT(STRATEGY_KEY "resources.%s.weight", doc_text_at(resource, "name"))) == 0)
            return doc_get(resource, "weight") ? doc_text_at(resource, "weight") : "1";
    bool is_default =
        g_strv_contains(NAMES(STRATEGY_KEY "resources.cpu.weight", STRATEGY_KEY "resources.memory.weight"), key);
    return is_default && !doc_first(resources) ? "1" : NULL;
}

parameter_array parameters_for(struct arena *arena, const struct scenario *scenario, const struct doc *ranges)
{
    parameter_array parameters = {0};
    DOC_EACH (range, doc_first(ranges) ? ranges : default_ranges(arena, scenario)) {
        const char *current = current_value(arena, scenario, range->key);
        struct parameter parameter = {range->key, .current = SIZE_MAX,
                                      .is_strategy = strcmp(range->key, STRATEGY_KEY "type") == 0};
        DOC_EACH (value, range) {
            parameter.current =
                current && g_strcmp0(value->text, current) == 0 ? parameter.values.count : parameter.current;
            vec_push(&parameter.values, value);
        }
        if (parameter.current == SIZE_MAX) {
            vec_insert(&parameter.values, 0, NULL);
            parameter.current = 0;
        }
        vec_push(&parameters, parameter);
    }
    return parameters;
}

void parameters_free(parameter_array *parameters)
{
    FOR_EACH (parameter, *parameters)
        vec_free(&parameter->values);
    vec_free(parameters);
}
