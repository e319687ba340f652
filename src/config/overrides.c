/* Reads the scenario keys that change a configuration, and applies `weights` and `args` to a profile. */
#include "config/config.h"
#include "config/stages.h"
#include "plugins/registry.h"
#include "text/number.h"

static const struct key extender_keys[] = {
    FLAG_KEY("sendState", struct config_request, sends_state, "false",
             "add [the simulation's state](extending.md#sending-the-simulations-state) to each request to an extender"),
    {0},
};

const struct key config_keys[] = {
    {"profile", KEY_TEXT, NULL,
     "the [profile](configuration.md#profiles) for the pods that name default-scheduler or no scheduler"},
    FLAG_KEY("takeAllPods", struct config_request, takes_all_pods, "false",
             "schedule all pods, [whichever scheduler they name](configuration.md#profiles)"),
    FLAG_KEY("skipUnknown", struct config_request, skips_unknown, "false",
             "run without the [plugins that podsim lacks](configuration.md#unknown-plugins), the [kinds that it cannot "
             "simulate](custom-kinds.md#unknown-kinds), and the extenders that it "
             "may not call"),
    {"weights", KEY_MAP, NULL, "[score weights](configuration.md#changing-one-value), by plugin",
     .entries = EACH_IS(KEY_INTEGER, "1", .max = TOTAL_WEIGHT_LIMIT)},
    {"args", KEY_MAP, NULL,
     "[arguments](configuration.md#changing-one-value) to lay over the configuration's, by plugin",
     .entries = EACH_IS(KEY_MAP)},
    {"percentageOfNodesToScore", KEY_INTEGER, NULL,
     "the [share of the nodes](configuration.md#changing-one-value) that the scheduler looks for; 0 adapts to the "
     "cluster's size",
     .otherwise = "the configuration's", .max = 100},
    {"tieBreak", KEY_CHOICE, NULL, "[how to choose](gpu-sharing.md#breaking-ties) among the nodes with the best score",
     .otherwise = "depends on the plugins and the version", .choices = NAMES("random", "node-rank", "heap")},
    MAP_KEY("extenders", extender_keys, "how the configuration's [extenders](extending.md#an-extender) are called"),
    {0},
};

struct config_request config_request_read(const struct doc *doc, const struct doc *settings, struct error *err)
{
    struct key_map top = {config_keys, settings, err};
    struct config_request request = {doc,
                                     key_get(top, "profile"),
                                     key_get(top, "weights"),
                                     key_get(top, "args"),
                                     key_get(top, "tieBreak"),
                                     key_get(top, "percentageOfNodesToScore")};
    keys_read(config_keys, settings, &request, err);
    return request;
}

static const struct plugin *plugin_for(struct config_edit *edit, const struct doc *setting)
{
    const struct plugin *plugin = plugin_named(setting->key);
    g_autofree const char **names = plugin_names();
    if (!plugin && nearest_name(setting->key, names))
        error_unknown(edit->in->err, setting->where, "plugin", setting->key, names);
    else if (!plugin)
        error_at(edit->in->err, setting->where,
                 "'podsim plugins' lists what podsim has, and --plugin loads a plugin of your own",
                 "unknown plugin '%s'", setting->key);
    return plugin;
}

/* Whether the profile leaves the plugin's preScore hook enabled. */
static bool prepares_score(const struct doc *profile, const char *plugin)
{
    for (const char *const *point = NAMES("preScore", "multiPoint"); *point; point++) {
        const struct doc *disabled = profile_list(profile, *point, "disabled");
        if (entry_find(profile_list(profile, *point, "enabled"), plugin))
            return true;
        if (entry_find(disabled, "*") || entry_find(disabled, plugin))
            return false;
    }
    return true;
}

static void override_weight(struct config_edit *edit, struct doc *profile, const struct doc *setting)
{
    const struct plugin *plugin = plugin_for(edit, setting);
    int64_t weight = key_read_integer(key_find(config_keys, "weights")->entries, setting, 0, edit->in->err);
    if (!plugin)
        return;
    if (!plugin->score)
        error_at(edit->in->err, setting->where, "'podsim plugins' lists those that do",
                 "%s does not score nodes, so it has no weight", plugin->name);
    profile_set_weight(edit->arena, profile, plugin->name, weight, setting->where);
    if (weight && plugin->error_without_pre_score && !prepares_score(profile, plugin->name))
        entry_ensure(edit->arena, profile_ensure_list(edit->arena, profile, "preScore", "enabled"), plugin->name,
                     setting->where);
}

/* Returns the entry of a list that the setting's key chooses, either by its position or by its name. */
static struct doc *entry_for(struct config_edit *edit, struct doc *list, const struct doc *setting)
{
    int64_t index = 0;
    if (!number_parse_integer(setting->key, &index))
        return entry_ensure(edit->arena, list, setting->key, setting->where);
    EACH_EDITABLE (entry, list)
        if (!index--)
            return entry;
    error_at(edit->in->err, setting->where, "entries count from 0; or give the whole list", "%s has no entry %s",
             list->key, setting->key);
    return list;
}

static void overlay(struct config_edit *edit, struct doc *target, const struct doc *settings)
{
    DOC_EACH (setting, settings) {
        struct doc *old =
            target->kind == DOC_LIST ? entry_for(edit, target, setting) : (struct doc *)doc_get(target, setting->key);
        if (old && old->kind >= DOC_LIST && setting->kind == DOC_MAP)
            overlay(edit, old, setting);
        else if (target->kind == DOC_MAP)
            doc_put(target, setting->key, doc_copy(edit->arena, setting));
        else
            error_at(edit->in->err, setting->where,
                     "name one of the entry's keys, such as weight; or give the whole list",
                     "an entry of %s cannot be set to one value", target->key);
    }
}

/* Writes out the defaults of the scoring strategy that a setting builds on, so that setting one part of the strategy
 * leaves the other parts as they were. */
static void fill_strategy_defaults(struct config_edit *edit, struct doc *args, const struct doc *strategy)
{
    struct doc *own = doc_ensure(edit->arena, args, "scoringStrategy", DOC_MAP);
    const struct doc *resources = doc_get(strategy, "resources");
    if (!doc_get(own, "type"))
        doc_put(own, "type", doc_new_string(edit->arena, "LeastAllocated", strategy->where));
    if (!resources || resources->kind != DOC_MAP || doc_first(doc_get(own, "resources")))
        return;
    for (const char *const *name = NAMES("cpu", "memory"); *name; name++)
        doc_put(entry_ensure(edit->arena, doc_ensure(edit->arena, own, "resources", DOC_LIST), *name, strategy->where),
                "weight", doc_new_scalar(edit->arena, "1", strategy->where));
}

void profile_override(struct config_edit *edit, struct doc *profile, const struct doc *weights, const struct doc *args)
{
    DOC_EACH (setting, field_strict_map(weights, NULL, edit->in->err))
        override_weight(edit, profile, setting);
    DOC_EACH (setting, field_strict_map(args, NULL, edit->in->err)) {
        const struct plugin *plugin = plugin_for(edit, setting);
        if (plugin && !plugin->arguments)
            error_at(edit->in->err, setting->where, "'podsim plugins' lists each plugin's arguments",
                     "%s takes no arguments", plugin->name);
        if (!plugin || !field_map(setting, edit->in->err))
            continue;
        struct doc *own = profile_ensure_args(edit->arena, profile, plugin->name);
        if (doc_get(setting, "scoringStrategy"))
            fill_strategy_defaults(edit, own, doc_get(setting, "scoringStrategy"));
        overlay(edit, own, setting);
    }
}
