/* Deals with the parts of a configuration that podsim cannot run: unknown plugins, hooks and arguments, and
 * extenders that it may not call. Each is an error, or with --skip-unknown a warning, so that a policy is never
 * silently swapped for another. */
#include "base/address.h"
#include "config/stages.h"
#include "model/features.h"
#include "plugins/registry.h"

static const char *nearest_plugin(const char *name)
{
    g_autofree const char **names = plugin_names();
    return nearest_name(name, names);
}

static bool is_out_of_tree(const struct plugin *plugin)
{
    const struct registered_plugin *entry = registered_plugins;
    while (entry->plugin != plugin)
        entry++;
    return !entry->is_default;
}

/* The version has this plugin, so its configurations may list it. docs/versions.md says why podsim runs without it. */
static bool is_left_out_by_design(struct read_context *in, const char *name)
{
    if (g_strv_contains(NAMES("EBSLimits", "GCEPDLimits", "AzureDiskLimits"), name))
        return read_has_feature(in, FEATURE_CLOUD_DISK_LIMIT_PLUGINS);
    return strcmp(name, "NodeDeclaredFeatures") == 0 && read_has_feature(in, FEATURE_DECLARED_FEATURES_PLUGIN);
}

/* Checks one entry of an `enabled` list. Returns false if the entry must be removed. */
static bool check_enabled(struct config_edit *edit, const struct doc *entry, const char *point_name)
{
    const char *name = doc_text_at(entry, "name");
    const struct plugin *plugin = plugin_named(name);
    if (!*name)
        return true;
    if (!plugin && is_left_out_by_design(edit->in, name))
        return false;
    if (!plugin) {
        config_refuse_unknown(edit, entry->where, FORMAT("the plugin '%s'", name), nearest_plugin(name));
        return false;
    }
    for (enum extension_point point = 0; point < POINT_COUNT && is_out_of_tree(plugin); point++) {
        if (strcmp(point_name, extension_point_names[point]) == 0 && !(plugin->points >> point & 1)) {
            config_refuse_unknown(edit, entry->where, FORMAT("%s's %s hook", name, point_name), NULL);
            return false;
        }
    }
    return true;
}

/* kube-scheduler accepts an unknown name under `disabled` and in pluginConfig, so a misspelling would go unnoticed. */
static void warn_of_unknown_name(struct config_edit *edit, const struct doc *entry, const char *what)
{
    const char *name = doc_text_at(entry, "name"), *nearest = nearest_plugin(name);
    if (!plugin_named(name) && nearest && !warnings_have(edit->in->warnings, FORMAT("the plugin '%s'", name)))
        warnings_add(edit->in->warnings, "%s: %s '%s' does nothing, as no plugin has that name (the nearest is '%s')",
                     PLACE(entry->where), what, name, nearest);
}

static void check_arguments(struct config_edit *edit, const struct doc *entry)
{
    const struct plugin *plugin = plugin_named(doc_text_at(entry, "name"));
    struct doc *args = (struct doc *)doc_get(entry, "args");
    warn_of_unknown_name(edit, entry, "configuring");
    if (!plugin || !is_out_of_tree(plugin) || !edit->skips_unknown || !args || args->kind != DOC_MAP)
        return;
    DOC_EACH (argument, args) {
        if (!g_strv_contains(NAMES("apiVersion", "kind"), argument->key) &&
            !(plugin->arguments && g_strv_contains(plugin->arguments, argument->key))) {
            config_refuse_unknown(edit, argument->where, FORMAT("%s's argument '%s'", plugin->name, argument->key),
                                  NULL);
            doc_detach(args, argument);
        }
    }
}

static bool any_enabled_at(const struct doc *profile, const char *list, enum extension_point point)
{
    DOC_EACH (entry, profile_list(profile, list, "enabled"))
        if (plugin_named(doc_text_at(entry, "name")) && plugin_named(doc_text_at(entry, "name"))->points >> point & 1)
            return true;
    return false;
}

static bool disables(const struct doc *profile, const char *list, const char *plugin)
{
    return entry_find(profile_list(profile, list, "disabled"), "*") ||
           entry_find(profile_list(profile, list, "disabled"), plugin);
}

/* A profile needs a queueSort and a bind plugin. If the one that it had was skipped, this enables the default
 * `plugin`. */
static void restore_if_none_left(struct config_edit *edit, struct doc *profile, enum extension_point point,
                                 const char *plugin)
{
    const char *list = extension_point_names[point];
    bool has_default = !disables(profile, "multiPoint", plugin) && !disables(profile, list, plugin);
    if (has_default || any_enabled_at(profile, list, point) ||
        (any_enabled_at(profile, "multiPoint", point) && !disables(profile, list, plugin)))
        return;
    entry_ensure(edit->arena, profile_ensure_list(edit->arena, profile, list, "enabled"), plugin, profile->where);
    warnings_add(edit->in->warnings, "%s: no %s plugin is left, so %s takes its place", profile->where.file, list,
                 plugin);
}

static void check_profile(struct config_edit *edit, struct doc *profile)
{
    bool dropped_some = false;
    DOC_EACH (point, field_map(doc_get(profile, "plugins"), edit->in->err)) {
        DOC_EACH (entry, doc_get(point, "enabled")) {
            if (!check_enabled(edit, entry, point->key)) {
                doc_detach((struct doc *)doc_get(point, "enabled"), entry);
                dropped_some = true;
            }
        }
        DOC_EACH (entry, doc_get(point, "disabled"))
            warn_of_unknown_name(edit, entry, "disabling");
    }
    DOC_EACH (entry, doc_get(profile, "pluginConfig"))
        check_arguments(edit, entry);
    if (dropped_some) {
        restore_if_none_left(edit, profile, POINT_QUEUE_SORT, "PrioritySort");
        restore_if_none_left(edit, profile, POINT_BIND, "DefaultBinder");
    }
}

/* kube-scheduler leaves the resources that are marked ignoredByScheduler to the extenders. Their list replaces the
 * profile's own ignoredResources. */
static void ignore_managed_resources(struct config_edit *edit, struct doc *profile, const struct doc *extenders)
{
    struct doc *ignored = doc_new(edit->arena, DOC_LIST, profile->where);
    DOC_EACH (extender, extenders)
        DOC_EACH (resource, doc_get(extender, "managedResources"))
            if (field_bool(doc_get(resource, "ignoredByScheduler"), false, edit->in->err) && doc_get(resource, "name"))
                doc_append(ignored, NULL, doc_copy(edit->arena, doc_get(resource, "name")));
    if (ignored->first)
        doc_put(profile_ensure_args(edit->arena, profile, "NodeResourcesFit"), "ignoredResources", ignored);
}

static void refuse_extender(struct config_edit *edit, const struct doc *extender)
{
    g_autofree char *url = address_without_credentials(doc_text_at(extender, "urlPrefix"));
    if (edit->skips_unknown)
        warnings_add_once(edit->in->warnings, url,
                          "%s: running without the extender at %s; --allow-extenders would call it",
                          PLACE(extender->where), url);
    else
        error_at(edit->in->err, extender->where,
                 "--allow-extenders lets podsim call it, and --skip-unknown runs without it",
                 "podsim may not call the extender at %s", url);
}

void config_check_unknowns(struct config_edit *edit, struct doc *config)
{
    const struct doc *extenders = field_list(doc_get(config, "extenders"), edit->in->err);
    EACH_EDITABLE (profile, config_doc_profiles(edit->arena, config)) {
        check_profile(edit, profile);
        ignore_managed_resources(edit, profile, extenders);
    }
    if (edit->calls_extenders)
        return;
    DOC_EACH (extender, extenders)
        refuse_extender(edit, extender);
    doc_remove(config, "extenders");
}
