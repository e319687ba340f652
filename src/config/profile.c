/* Works out which plugins run at each extension point, by kube-scheduler's rules, and refuses what it refuses.
 *
 * Mirrors NewFramework and expandMultiPointPlugins in pkg/scheduler/framework/runtime/framework.go, and mergePlugins
 * in pkg/scheduler/apis/config/v1/default_plugins.go. */
#include "config/stages.h"
#include "model/features.h"
#include "plugins/registry.h"

struct weighted_plugin {
    const struct plugin *plugin;
    int32_t weight;
};
typedef VEC(struct weighted_plugin) weighted_plugins;

struct profile_reader {
    struct read_context *in;
    const struct doc *doc;
    struct profile *profile;
    weighted_plugins multi_point; /* The default plugins, merged with the profile's multiPoint list. */
};

static struct weighted_plugin *find_choice(const weighted_plugins *list, const struct plugin *plugin)
{
    FOR_EACH (choice, *list)
        if (choice->plugin == plugin)
            return choice;
    return NULL;
}

static bool is_disabled(const struct profile_reader *at, const char *point, const struct plugin *plugin)
{
    const struct doc *disabled = profile_list(at->doc, point, "disabled");
    return entry_find(disabled, "*") || entry_find(disabled, plugin->name);
}

/* Reads the `enabled` list under `point`. Each plugin must implement at least one of the extension points in the
 * mask `points`. */
static weighted_plugins read_enabled(struct profile_reader *at, const char *point, unsigned points)
{
    struct error *err = at->in->err;
    const struct doc *lists =
        field_strict_map(doc_get(doc_get(at->doc, "plugins"), point), NAMES("enabled", "disabled"), err);
    DOC_EACH (entry, field_list(doc_get(lists, "disabled"), err))
        field_strict_map(entry, NAMES("name", "weight"), err);
    weighted_plugins enabled = {0};
    DOC_EACH (entry, field_list(doc_get(lists, "enabled"), err)) {
        const struct plugin *plugin = plugin_named(
            field_text(field_required(field_strict_map(entry, NAMES("name", "weight"), err), "name", err), "", err));
        if (!plugin)
            error_at(err, entry->where, "write '- name: PLUGIN'", "this entry names no plugin");
        else if (!(plugin->points & points))
            error_at(err, entry->where, "'podsim plugins' lists each plugin's extension points",
                     "plugin \"%s\" does not extend %s", plugin->name, point);
        else if (find_choice(&enabled, plugin))
            error_at(err, entry->where, "keep one of them", "plugin \"%s\" is enabled twice under %s", plugin->name,
                     point);
        else
            vec_push(&enabled, (struct weighted_plugin){plugin, (int32_t)field_integer(doc_get(entry, "weight"), 0, 0,
                                                                                       TOTAL_WEIGHT_LIMIT, err)});
    }
    return enabled;
}

static void read_multi_point(struct profile_reader *at)
{
    for (const struct registered_plugin *entry = registered_plugins; entry->is_default; entry++)
        if (!is_disabled(at, "multiPoint", entry->plugin))
            vec_push(&at->multi_point, (struct weighted_plugin){entry->plugin, entry->default_weight});
    weighted_plugins enabled = read_enabled(at, "multiPoint", UINT_MAX);
    FOR_EACH (choice, enabled) {
        struct weighted_plugin *same = find_choice(&at->multi_point, choice->plugin);
        if (same)
            *same = *choice;
        else
            vec_push(&at->multi_point, *choice);
    }
    vec_free(&enabled);
}

static const void *configure(struct profile_reader *at, const struct plugin *plugin)
{
    const struct doc *given =
        field_map(doc_get(entry_find(doc_get(at->doc, "pluginConfig"), plugin->name), "args"), at->in->err);
    if (!plugin->configure && !plugin->configure_loaded) {
        if (doc_first(given))
            warnings_add(at->in->warnings, "%s: %s takes no arguments, so these do nothing", PLACE(given->where),
                         plugin->name);
        return NULL;
    }
    struct doc *args = doc_copy(&at->in->catalog->arena, given);
    if (doc_get(args, "kind") && !doc_text_is(args, "kind", FORMAT("%sArgs", plugin->name)))
        error_at(at->in->err, doc_get(args, "kind")->where, FORMAT("write %sArgs, or leave it out", plugin->name),
                 "these are not arguments for %s", plugin->name);
    if (args) {
        doc_remove(args, "apiVersion");
        doc_remove(args, "kind");
    }
    field_strict_map(args, plugin->arguments, at->in->err);
    return plugin->configure ? plugin->configure(at->in, args) : plugin->configure_loaded(plugin, at->in, args);
}

/* While its gate is off, DynamicResources does nothing even in a profile that enables it. But a cluster that has
 * devices has turned the gate on. Without devices, the plugin's score could never differ between nodes. */
static bool allocates_devices_at(struct read_context *in, enum extension_point point)
{
    return point == POINT_SCORE ? in->catalog->has_devices && read_has_feature(in, FEATURE_DRA_SCORE)
                                : in->catalog->has_devices || read_has_feature(in, FEATURE_DYNAMIC_RESOURCE_ALLOCATION);
}

static void enable(struct profile_reader *at, enum extension_point point, struct weighted_plugin choice)
{
    struct profile *profile = at->profile;
    if (choice.plugin == &plugin_dynamic_resources && !allocates_devices_at(at->in, point))
        return;
    size_t slot = 0;
    while (slot < profile->plugin_count && profile->plugins[slot].plugin != choice.plugin)
        slot++;
    if (slot == profile->plugin_count && !profile_check_free_slot(profile, at->doc->where, at->in->err))
        return;
    if (slot == profile->plugin_count)
        profile->plugins[profile->plugin_count++] =
            (struct profile_plugin){choice.plugin, configure(at, choice.plugin), 0};
    if (profile_enables(profile, point, slot))
        return;
    profile->points[point].slots[profile->points[point].count++] = (uint8_t)slot;
    if (point == POINT_SCORE)
        profile->plugins[slot].weight = MAX(choice.weight, 1);
}

/* Enables plugins in kube-scheduler's order: those that are listed both at this point and under multiPoint, then the
 * other multiPoint plugins, and then those that are listed only at this point. */
static void read_point(struct profile_reader *at, enum extension_point point)
{
    const char *name = extension_point_names[point];
    weighted_plugins enabled = read_enabled(at, name, 1U << point);
    FOR_EACH (choice, enabled)
        if (find_choice(&at->multi_point, choice->plugin) && !is_disabled(at, name, choice->plugin))
            enable(at, point, *choice);
    FOR_EACH (choice, at->multi_point)
        if (choice->plugin->points >> point & 1 && !is_disabled(at, name, choice->plugin))
            enable(at, point, *choice);
    FOR_EACH (choice, enabled)
        enable(at, point, *choice);
    vec_free(&enabled);
}

static void check_plugin_config(struct profile_reader *at)
{
    const struct doc *list = field_list(doc_get(at->doc, "pluginConfig"), at->in->err);
    DOC_EACH (entry, list) {
        const char *name =
            field_text(doc_get(field_strict_map(entry, NAMES("name", "args"), at->in->err), "name"), "", at->in->err);
        if (entry_find(list, name) != entry)
            error_at(at->in->err, entry->where, "merge the two entries", "pluginConfig names %s twice", name);
        if (plugin_named(name))
            configure(at, plugin_named(name));
    }
}

static void check_result(const struct profile_reader *at)
{
    const struct profile *profile = at->profile;
    size_t sorters = profile->points[POINT_QUEUE_SORT].count;
    if (sorters != 1)
        error_at(at->in->err, at->doc->where,
                 sorters ? "disable PrioritySort under queueSort" : "enable PrioritySort under queueSort",
                 "a profile needs exactly one queueSort plugin, but this has %zu", sorters);
    if (!profile->points[POINT_BIND].count)
        error_at(at->in->err, at->doc->where, "enable DefaultBinder under bind", "at least one bind plugin is needed");
    int64_t total = 0;
    for (size_t slot = 0; slot < profile->plugin_count; slot++)
        total += profile->plugins[slot].weight;
    if (total > TOTAL_WEIGHT_LIMIT)
        error_at(at->in->err, at->doc->where, "divide them all by the same number",
                 "the score weights add up to more than the limit of %d", TOTAL_WEIGHT_LIMIT);
}

void profile_read(struct read_context *in, const struct doc *doc, struct profile *profile)
{
    struct profile_reader at = {in, doc, profile};
    const char *lists[POINT_COUNT + 2] = {"multiPoint"};
    memcpy(lists + 1, extension_point_names, sizeof extension_point_names);
    field_strict_map(doc_get(doc, "plugins"), lists, in->err);
    check_plugin_config(&at);
    read_multi_point(&at);
    for (enum extension_point point = 0; point < POINT_COUNT; point++)
        read_point(&at, point);
    check_result(&at);
    vec_free(&at.multi_point);
}
