/* Turns a tuned variant into a KubeSchedulerConfiguration file. */
#include "study/tuned_config.h"

#include "config/config_doc.h"
#include "plugins/registry.h"
#include "text/json_writer.h"
#include "text/yaml_writer.h"

/* Keeps only printable characters, because a line feed is not the only character that ends a YAML comment. */
static void append_comment(GString *text, const char *comment)
{
    g_autofree char *valid = g_utf8_make_valid(comment, -1);
    g_string_append(text, "# ");
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(text, g_unichar_isgraph(g_utf8_get_char(at)) ? g_utf8_get_char(at) : ' ');
    g_string_append_c(text, '\n');
}

static void warn_of_foreign_plugins(const struct scheduler_config *config, const char *yaml, struct warnings *warnings)
{
    for (const struct registered_plugin *entry = registered_plugins; entry->plugin; entry++)
        FOR_EACH (profile, config->profiles)
            for (size_t slot = 0; slot < profile->plugin_count; slot++)
                if (profile->plugins[slot].plugin == entry->plugin && !entry->is_default &&
                    strstr(yaml, entry->plugin->name))
                    warnings_add(warnings,
                                 "kube-scheduler lacks the plugin %s, and will not start with this configuration",
                                 entry->plugin->name);
}

void tuned_config_check_name(const struct doc *name, struct error *err)
{
    enum { NAME_LIMIT = 253 };
    if (strlen(name->text) > NAME_LIMIT ||
        !g_regex_match_simple("^(?<part>[a-z0-9]([-a-z0-9]*[a-z0-9])?)(\\.(?&part))*\\z", name->text, G_REGEX_RAW, 0))
        error_at(err, name->where, "use lower-case letters, digits, '-' and '.', as in packing",
                 "'%s' cannot be the name of a scheduler's Lease", name->text);
    else if (g_strv_contains(
                 NAMES("default-scheduler", "kube-scheduler", "kube-controller-manager", "cloud-controller-manager"),
                 name->text))
        error_at(err, name->where, "choose a name of your own, such as packing",
                 "the control plane already has a profile or a Lease called %s", name->text);
}

/* Two schedulers must not serve one profile, or both bind its pods. So this keeps only the tuned profile, and renames
 * it. */
static void keep_tuned_profile(struct arena *arena, struct doc *doc, const struct scheduler_config *config,
                               const char *name, struct warnings *warnings)
{
    struct doc *profiles = config_doc_profiles(arena, doc), *kept = NULL;
    const struct profile *profile = config->profiles.items;
    DOC_EACH (item, profiles) {
        if (profile == config->default_profile)
            kept = doc_copy(arena, item);
        if (strcmp(profile->name, "default-scheduler") != 0 && strcmp(profile->name, name) != 0)
            warnings_add(warnings,
                         "the second scheduler has only the profile %s, so it does not take the pods that name %s",
                         name, profile->name);
        profile++;
    }
    doc_put(kept, "schedulerName", doc_new_string(arena, name, doc->where));
    doc_append(doc_put(doc, "profiles", doc_new(arena, DOC_LIST, doc->where)), NULL, kept);
}

/* With the default Lease, a second scheduler would wait for ever for the first one to give it up. */
static void take_own_lease(struct arena *arena, struct doc *doc, const char *name)
{
    struct doc *election = doc_ensure(arena, doc, "leaderElection", DOC_MAP);
    doc_put(election, "leaderElect", doc_new_scalar(arena, "true", doc->where));
    doc_put(election, "resourceLock", doc_new_string(arena, "leases", doc->where));
    doc_put(election, "resourceName", doc_new_string(arena, name, doc->where));
    if (!*doc_text_at(election, "resourceNamespace"))
        doc_put(election, "resourceNamespace", doc_new_string(arena, "kube-system", doc->where));
}

/* Returns the configuration for a second scheduler, and appends the comments that say how to use it. */
static const struct doc *for_second_scheduler(struct arena *arena, const struct scenario *scenario, const char *name,
                                              GString *text, struct warnings *warnings)
{
    struct doc *doc = doc_copy(arena, scenario->config_doc);
    keep_tuned_profile(arena, doc, scenario->config, name, warnings);
    take_own_lease(arena, doc, name);
    append_comment(text,
                   FORMAT("This is for a second kube-scheduler. A pod opts in with spec.schedulerName: %s.", name));
    append_comment(text, "The result holds if all the pods of the default scheduler opt in.");
    append_comment(text, FORMAT("Its service account needs the ClusterRoles system:kube-scheduler and "
                                "system:volume-scheduler, and to get and update the Lease %s/%s.",
                                doc_text_at(doc, "leaderElection.resourceNamespace"), name));
    if (doc_at(doc, "clientConnection.kubeconfig")) {
        doc_remove((struct doc *)doc_get(doc, "clientConnection"), "kubeconfig");
        append_comment(text, "clientConnection.kubeconfig is left out, so that it connects as that service account.");
    }
    return doc;
}

char *tuned_config_text(const struct variant *tuned, const char *heading, const char *scheduler_name,
                        struct warnings *warnings)
{
    GString *text = g_string_new(NULL);
    append_comment(text, heading);
    DOC_EACH (setting, tuned->swept) {
        g_autofree char *value = doc_as_text(setting);
        bool is_in_file = g_regex_match_simple("^(weights\\.|args\\.|config(\\.|$)|percentageOfNodesToScore$)",
                                               setting->key, G_REGEX_RAW, 0);
        append_comment(text, FORMAT("  %s=%s%s", setting->key, value, is_in_file ? "" : " (not part of this file)"));
        if (!is_in_file)
            warnings_add(warnings, "%s=%s is part of the answer, but not of a scheduler's configuration", setting->key,
                         value);
    }
    struct arena arena = {0};
    g_autofree char *yaml =
        yaml_text(scheduler_name ? for_second_scheduler(&arena, tuned->scenario, scheduler_name, text, warnings)
                                 : tuned->scenario->config_doc);
    warn_of_foreign_plugins(tuned->scenario->config, yaml, warnings);
    arena_free(&arena);
    return g_string_free(g_string_append(text, yaml), false);
}
