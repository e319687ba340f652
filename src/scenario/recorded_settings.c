/* Copies settings without the parts that may be secret. */
#include "scenario/recorded_settings.h"

#include "base/address.h"
#include "plugins/registry.h"
#include "scenario/scenario_keys.h"
#include "scenario/settings.h"
#include "text/json_writer.h"

#define NOT_RECORDED "(not recorded)"

/* Removes the map's keys that are not among `keys`, or all of them if `keys` is NULL. */
static void keep_only(struct doc *map, const char *const *keys)
{
    for (struct doc *child = map && map->kind == DOC_MAP ? map->first : NULL; child; child = child->next)
        if (!keys || !g_strv_contains(keys, child->key))
            doc_detach(map, child);
}

/* Keeps the arguments that the plugin declares, except two of Trimaran's that say where real metrics come from. podsim
 * accepts those two, but measures usage itself. */
static void trim_arguments(struct doc *arguments, const char *plugin_name)
{
    const struct plugin *plugin = plugin_named(plugin_name);
    keep_only(arguments, plugin ? plugin->arguments : NULL);
    if (arguments && arguments->kind == DOC_MAP) {
        doc_remove(arguments, "metricProvider");
        doc_remove(arguments, "watcherAddress");
    }
}

static void trim_config(struct arena *arena, struct doc *config)
{
    keep_only(config, NAMES("apiVersion", "kind", "percentageOfNodesToScore", "podInitialBackoffSeconds",
                            "podMaxBackoffSeconds", "profiles", "extenders", "predicates", "priorities",
                            "hardPodAffinitySymmetricWeight", "actions", "tiers"));
    DOC_EACH (profile, doc_get(config, "profiles"))
        DOC_EACH (entry, doc_get(profile, "pluginConfig"))
            trim_arguments((struct doc *)doc_get(entry, "args"), doc_text_at(entry, "name"));
    DOC_EACH (item, doc_get(config, "extenders")) {
        struct doc *extender = (struct doc *)item, *address = (struct doc *)doc_get(item, "urlPrefix");
        keep_only(extender,
                  NAMES("urlPrefix", "filterVerb", "prioritizeVerb", "preemptVerb", "bindVerb", "weight", "httpTimeout",
                        "enableHTTPS", "enableHttps", "nodeCacheCapable", "ignorable", "managedResources"));
        g_autofree char *shown = address && address->text ? address_without_credentials(address->text) : NULL;
        if (shown)
            address->text = arena_text(arena, shown, strlen(shown));
    }
}

static struct doc *trim_addresses(struct arena *arena, struct doc *doc)
{
    g_autofree char *shown = doc && doc->text ? text_without_credentials(doc->text) : NULL;
    if (shown && strcmp(shown, doc->text) != 0)
        doc->text = arena_text(arena, shown, strlen(shown));
    for (struct doc *child = doc ? doc->first : NULL; child; child = child->next)
        trim_addresses(arena, child);
    return doc;
}

static void trim_settings(struct arena *arena, struct doc *settings)
{
    trim_config(arena, (struct doc *)doc_get(settings, "config"));
    DOC_EACH (arguments, doc_get(settings, "args"))
        trim_arguments((struct doc *)arguments, arguments->key ? arguments->key : "");
    DOC_EACH (variant, doc_get(settings, "variants"))
        trim_settings(arena, (struct doc *)variant);
}

struct doc *config_for_record(struct arena *arena, const struct doc *config)
{
    struct doc *copy = doc_copy(arena, config);
    trim_config(arena, copy);
    return trim_addresses(arena, copy);
}

struct doc *settings_for_record(struct arena *arena, const struct doc *settings)
{
    struct doc *copy = doc_copy(arena, settings);
    trim_settings(arena, copy);
    return trim_addresses(arena, copy);
}

/* Returns whether recording this value would remove nothing from it but the credentials in addresses. */
static bool is_kept_whole(struct arena *arena, const char *key, const struct doc *value)
{
    if (!g_regex_match_simple("^(config|args|variants|sweep)\\b", key, G_REGEX_RAW, 0))
        return true;
    struct doc *settings = doc_new(arena, DOC_MAP, value->where);
    settings_put(arena, settings, key + (g_str_has_prefix(key, "sweep.") ? strlen("sweep.") : 0),
                 doc_copy(arena, value), &(struct error){0});
    uint64_t kept = doc_hash(0, settings_for_record(arena, settings));
    return kept == doc_hash(0, trim_addresses(arena, settings));
}

struct doc *changes_for_record(struct arena *arena, const struct doc *changes)
{
    struct doc *copy = doc_new(arena, DOC_MAP, changes->where);
    DOC_EACH (change, changes)
        doc_append(copy, change->key,
                   is_kept_whole(arena, change->key, change) ? trim_addresses(arena, doc_copy(arena, change))
                                                             : doc_new_string(arena, NOT_RECORDED, change->where));
    return copy;
}

const char *assignment_for_record(struct arena *arena, const char *pair)
{
    const char *equals = strchr(pair, '='), *key = equals ? arena_text(arena, pair, (size_t)(equals - pair)) : "";
    /* A sweep's flag lists its values without brackets. */
    const char *list = equals && strpbrk(equals, "[{") ? arena_format(arena, "[%s]", equals + 1) : "[]";
    const struct doc *values = settings_parse_value(arena, list, (struct where){key, 0}, &(struct error){0});
    bool is_whole = !equals || is_kept_whole(arena, key, doc_new_string(arena, equals + 1, values->where));
    DOC_EACH (value, values)
        is_whole &= is_kept_whole(arena, key, value);
    g_autofree char *shown = text_without_credentials(pair);
    return is_whole ? arena_text(arena, shown, strlen(shown)) : arena_format(arena, "%s=" NOT_RECORDED, key);
}

const char *settings_json_for_record(struct arena *arena, const struct doc *settings, const struct scenario *scenario)
{
    struct arena scratch = {0};
    struct json *json = json_create();
    json_begin_map(json, NULL);
    DOC_EACH (setting, settings_for_record(&scratch, settings))
        if (!key_find(experiment_keys, setting->key))
            json_doc(json, setting->key, setting);
    if (scenario->node_autoscaling.is_on)
        json_bool(json, "resolvedAutoscaler", true);
    const struct tenancy *tenancy = &scenario->objects->tenancy;
    if (tenancy->quotas.count || tenancy->elastic_quotas.count || tenancy->queues.count)
        json_bool(json, "resolvedTenants", true);
    if (!architecture_is_plain(&scenario->architecture))
        json_bool(json, "resolvedSchedulers", true);
    if (scenario->config && scenario->config->default_profile->has_extenders)
        json_bool(json, "resolvedExtenders", true);
    json_string(json, "resolvedKubernetes", kubernetes_version_text(scenario->kubernetes.followed).text);
    if (kubernetes_is_unknown(&scenario->kubernetes))
        json_string(json, "resolvedUnknownKubernetes", kubernetes_version_text(scenario->kubernetes.stated).text);
    json_doc(json, "resolvedConfig", config_for_record(&scratch, scenario->config_doc));
    arena_free(&scratch);
    json_end_map(json);
    g_autofree char *text = json_finish(json);
    return arena_text(arena, text, strlen(text));
}
