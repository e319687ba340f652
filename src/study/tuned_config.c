/* Turns a tuned variant into a KubeSchedulerConfiguration file. */
#include "study/tuned_config.h"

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

static void warn_of_foreign_plugins(const struct scheduler_config *config, struct warnings *warnings)
{
    for (const struct registered_plugin *entry = registered_plugins; entry->plugin; entry++)
        FOR_EACH (profile, config->profiles)
            for (size_t slot = 0; slot < profile->plugin_count; slot++)
                if (profile->plugins[slot].plugin == entry->plugin && !entry->is_default)
                    warnings_add(warnings,
                                 "kube-scheduler 1.34 lacks the plugin %s, and will not start with this configuration",
                                 entry->plugin->name);
}

char *tuned_config_text(const struct variant *tuned, const char *verdict, struct warnings *warnings)
{
    GString *text = g_string_new(NULL);
    append_comment(text, FORMAT("Written by podsim tune. %s", verdict));
    DOC_EACH (setting, tuned->swept) {
        g_autofree char *value = doc_as_text(setting);
        bool is_in_file = g_regex_match_simple("^(weights\\.|args\\.|config(\\.|$))", setting->key, G_REGEX_RAW, 0);
        append_comment(text, FORMAT("  %s=%s%s", setting->key, value, is_in_file ? "" : " (not part of this file)"));
        if (!is_in_file)
            warnings_add(warnings, "%s=%s is part of the answer, but not of a scheduler's configuration", setting->key,
                         value);
    }
    warn_of_foreign_plugins(tuned->scenario->config, warnings);
    g_autofree char *yaml = yaml_text(tuned->scenario->config_doc);
    return g_string_free(g_string_append(text, yaml), false);
}
