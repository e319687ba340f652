/* Rewrites a v1beta1, v1beta2 or v1beta3 configuration as v1. They differ from it in a few keys and plugin names, and
 * in their defaults, which follow getDefaultPlugins in each version's folder of pkg/scheduler/apis/config. */
#include "config/stages.h"

enum version { V1, V1BETA1, V1BETA2, V1BETA3 };

static const char least_name[] = "NodeResourcesLeastAllocated", most_name[] = "NodeResourcesMostAllocated",
                  ratio_name[] = "RequestedToCapacityRatio";

/* Takes one of the old scoring plugins out of the profile, and returns the weight that it had. */
static int64_t take_scorer(struct config_edit *edit, struct doc *profile, const char *name, bool is_default,
                           const struct doc **args)
{
    const struct doc *enabled = profile_list(profile, "score", "enabled"),
                     *disabled = profile_list(profile, "score", "disabled");
    const struct doc *entry = entry_find(enabled, name);
    int64_t weight = is_default && !entry_find(disabled, name) && !entry_find(disabled, "*");
    if (entry)
        weight = MAX(field_integer(doc_get(entry, "weight"), 1, 0, TOTAL_WEIGHT_LIMIT, edit->in->err), 1);
    *args = doc_get(entry_find(doc_get(profile, "pluginConfig"), name), "args");
    entry_remove(enabled, name);
    entry_remove(disabled, name);
    entry_remove(doc_get(profile, "pluginConfig"), name);
    return weight;
}

/* v1beta1 has three separate plugins that score by resources. In v1 they are strategies of NodeResourcesFit. */
static void merge_resource_scorers(struct config_edit *edit, struct doc *profile)
{
    const struct doc *least_args = NULL, *most_args = NULL, *ratio_args = NULL;
    int64_t least = take_scorer(edit, profile, least_name, true, &least_args),
            most = take_scorer(edit, profile, most_name, false, &most_args);
    int64_t ratio = take_scorer(edit, profile, ratio_name, false, &ratio_args);
    if (ratio && (least || most))
        warnings_add(edit->in->warnings,
                     "%s: NodeResourcesFit has one strategy, so %s takes the place of least and most allocated",
                     profile->where.file, ratio_name);
    if (!ratio && !most && entry_find(profile_list(profile, "score", "enabled"), "NodeResourcesFit"))
        return;
    profile_set_net_fit(edit, profile, ratio ? ratio : least, ratio ? 0 : most, profile->where);
    if (ratio)
        profile_set_strategy(edit->arena, profile, ratio_name, ratio_args);
    else if (most > least ? most_args : least_args)
        profile_set_strategy(edit->arena, profile, most > least ? "MostAllocated" : "LeastAllocated",
                             most > least ? most_args : least_args);
}

static void rename_plugins(struct config_edit *edit, struct doc *profile)
{
    DOC_EACH (point, doc_get(profile, "plugins")) {
        DOC_EACH (side, point) {
            /* NodeVolumeLimits has taken over from these. */
            for (const char *const *name = NAMES("EBSLimits", "GCEPDLimits", "AzureDiskLimits", "CinderLimits"); *name;
                 name++)
                entry_remove(side, *name);
            struct doc *spread = entry_find(side, "DefaultPodTopologySpread");
            if (spread)
                doc_put(spread, "name", doc_new_string(edit->arena, "SelectorSpread", spread->where));
        }
    }
}

/* Gives a score plugin this weight, unless the profile itself enables or disables it. */
static void default_weight(struct arena *arena, struct doc *profile, const char *plugin, int64_t weight)
{
    for (const char *const *point = NAMES("score", "multiPoint"); *point; point++) {
        const struct doc *disabled = profile_list(profile, *point, "disabled");
        if (entry_find(profile_list(profile, *point, "enabled"), plugin) || entry_find(disabled, plugin) ||
            entry_find(disabled, "*"))
            return;
    }
    profile_set_weight(arena, profile, plugin, weight, profile->where);
}

static void upgrade_profile(struct config_edit *edit, struct doc *profile, enum version version)
{
    rename_plugins(edit, profile);
    if (version == V1BETA1)
        merge_resource_scorers(edit, profile);
    /* v1beta3 raised these weights to the ones that v1 has. */
    if (version != V1BETA3)
        for (const char *const *name = NAMES("TaintToleration", "NodeAffinity", "InterPodAffinity"); *name; name++)
            default_weight(edit->arena, profile, *name, 1);
    EACH_EDITABLE (entry, doc_get(profile, "pluginConfig")) {
        struct doc *args = (struct doc *)doc_get(entry, "args");
        if (doc_get(args, "apiVersion"))
            doc_put(args, "apiVersion", doc_new_string(edit->arena, CONFIG_GROUP "v1", args->where));
        if (version == V1BETA1 && doc_first(doc_get(args, "defaultConstraints")) && !doc_get(args, "defaultingType"))
            doc_put(args, "defaultingType", doc_new_string(edit->arena, "List", args->where));
    }
}

void config_upgrade(struct config_edit *edit, struct doc *config)
{
    const struct doc *named = field_required(config, "apiVersion", edit->in->err);
    enum version version = (enum version)field_choice(
        named, V1, NAMES(CONFIG_GROUP "v1", CONFIG_GROUP "v1beta1", CONFIG_GROUP "v1beta2", CONFIG_GROUP "v1beta3"),
        edit->in->err);
    if (version == V1)
        return;
    warnings_add(edit->in->warnings,
                 "%s: kube-scheduler no longer reads %s; podsim runs it as v1, with the default weights that it had",
                 config->where.file, named->text);
    doc_put(config, "apiVersion", doc_new_string(edit->arena, CONFIG_GROUP "v1", named->where));
    doc_remove(config, "healthzBindAddress");
    doc_remove(config, "metricsBindAddress");
    EACH_EDITABLE (profile, config_doc_profiles(edit->arena, config))
        upgrade_profile(edit, profile, version);
}

void config_add_retired_defaults(struct config_edit *edit, struct doc *config, const struct doc *original)
{
    if (doc_text_is(original, "apiVersion", CONFIG_GROUP "v1beta1") && !doc_text_is(original, "kind", "Policy"))
        EACH_EDITABLE (profile, config_doc_profiles(edit->arena, config))
            default_weight(edit->arena, profile, "NodePreferAvoidPods", 10000);
}
