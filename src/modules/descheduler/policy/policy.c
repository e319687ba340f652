/* Finds a DeschedulerPolicy, and reads its limits and its profiles. Mirrors the descheduler's
 * pkg/descheduler/policyconfig.go, LoadPolicyConfig. */

#include "modules/descheduler/policy/policy.h"
#include "config/config.h"
#include "readers/load_context.h"
#include "text/doc_reader.h"

typedef VEC(struct strategy) strategy_array;

struct search {
    struct arena *arena;
    const struct doc *found;
};

/* Keeps the document if it is a DeschedulerPolicy, and looks inside it if it is a ConfigMap. */
static void look_for_policy(void *context, const struct doc *doc, struct error *err)
{
    struct search *search = context;
    if (doc_text_is(doc, "kind", "DeschedulerPolicy") && search->found)
        error_at(err, doc->where, "keep one to a file", "this is a second DeschedulerPolicy");
    else if (doc_text_is(doc, "kind", "DeschedulerPolicy"))
        search->found = doc_copy(search->arena, doc);
    config_map_read_each(doc, "DeschedulerPolicy", look_for_policy, search, err);
}

struct file_reading {
    struct search search;
    struct error *err;
};

static void read_file(void *context, struct source *source)
{
    struct file_reading *reading = context;
    doc_read_each(source, look_for_policy, &reading->search, reading->err);
}

/* The setting is a path, or the policy itself. */
static const struct doc *find_policy(struct read_context *in, const struct doc *setting, struct scenario *scenario)
{
    if (setting->kind == DOC_MAP)
        return setting;
    struct file_reading reading = {{&in->catalog->arena}, in->err};
    struct provenance provenance = {0};
    read_path(in, setting, &provenance, read_file, &reading);
    vec_append(&scenario->inputs, provenance.files);
    provenance_free(&provenance);
    if (!reading.search.found)
        error_at(in->err, setting->where,
                 "it needs a document with kind: DeschedulerPolicy, or a ConfigMap that holds one",
                 "there is no descheduler policy in '%s'", setting->text);
    return reading.search.found;
}

static const struct doc *arguments_for(const struct doc *profile, const char *plugin)
{
    return doc_get(entry_find(doc_get(profile, "pluginConfig"), plugin), "args");
}

static void check_profile(const struct doc *profile, struct error *err)
{
    field_strict_map(profile, NAMES("name", "pluginConfig", "plugins"), err);
    DOC_EACH (point, field_strict_map(doc_get(profile, "plugins"),
                                      NAMES("deschedule", "balance", "filter", "preEvictionFilter", "preevictionfilter",
                                            "presort", "sort"),
                                      err)) {
        field_strict_map(point, NAMES("enabled", "disabled"), err);
        DOC_EACH (name, g_str_has_suffix(point->key, "ilter") ? field_list(doc_get(point, "enabled"), err) : NULL)
            field_choice(name, 0, NAMES("DefaultEvictor"), err);
    }
    DOC_EACH (entry, field_list(doc_get(profile, "pluginConfig"), err))
        if (!doc_text_is(field_strict_map(entry, NAMES("name", "args"), err), "name", "DefaultEvictor"))
            field_choice(field_required(entry, "name", err), 0, strategy_names, err);
}

static bool collects_metrics(const struct doc *policy, struct error *err)
{
    DOC_EACH (provider, field_list(doc_get(policy, "metricsProviders"), err))
        if (doc_text_is(provider, "source", "KubernetesMetrics"))
            return true;
    return field_bool(doc_at(policy, "metricsCollector.enabled"), false, err);
}

/* Upstream skips a whole profile if it cannot build one of the plugins, and only logs that. This warns of it. Mirrors
 * buildPlugin in pkg/framework/profile/profile.go. */
static bool can_be_built(struct read_context *in, const struct doc *policy, const struct doc *profile)
{
    for (const char *const *path = NAMES("plugins.deschedule.enabled", "plugins.balance.enabled"); *path; path++) {
        DOC_EACH (name, field_list(doc_at(profile, *path), in->err)) {
            const char *plugin = field_text(name, "", in->err), *lack = NULL;
            if (!entry_find(doc_get(profile, "pluginConfig"), plugin))
                lack = "an entry under pluginConfig";
            else if (doc_get(arguments_for(profile, plugin), "metricsUtilization") &&
                     !collects_metrics(policy, in->err))
                lack = "the source KubernetesMetrics under the policy's metricsProviders";
            if (!lack)
                continue;
            warnings_add(in->warnings, "%s: the descheduler skips this whole profile, as %s lacks %s",
                         PLACE(name->where), plugin, lack);
            return false;
        }
    }
    return true;
}

/* Adds the strategies that a profile enables at one extension point: balance, or else deschedule. */
static void read_point(struct read_context *in, const struct scenario *scenario, const struct doc *profile,
                       bool balances, strategy_array *strategies)
{
    const struct evictor *evictor = evictor_read(in, scenario->objects, arguments_for(profile, "DefaultEvictor"));
    DOC_EACH (name, field_list(doc_at(profile, balances ? "plugins.balance.enabled" : "plugins.deschedule.enabled"),
                               in->err)) {
        enum strategy_kind kind = (enum strategy_kind)field_choice(name, 0, strategy_names, in->err);
        if (balances != (kind >= FIRST_BALANCING_STRATEGY))
            error_at(in->err, name->where, FORMAT("enable it under %s", balances ? "deschedule" : "balance"),
                     "%s is not a %s plugin", strategy_names[kind], balances ? "balance" : "deschedule");
        if (kind == STRATEGY_RESTARTS || kind == STRATEGY_FAILED_PODS) {
            warnings_add_once(in->warnings, strategy_names[kind],
                              "%s: %s is not modelled, and evicts nothing: no container fails here", PLACE(name->where),
                              strategy_names[kind]);
            continue;
        }
        vec_push(strategies, strategy_read(in, kind, arguments_for(profile, strategy_names[kind]), name->where));
        vec_last(strategies).evictor = evictor;
        const struct utilization_bounds *bounds = &vec_last(strategies).utilization;
        if (bounds->is_measured &&
            bounds->resources & ~(bit(RESOURCE_CPU) | bit(RESOURCE_MEMORY) | bit(RESOURCE_PODS))) {
            warnings_add(in->warnings, "%s: %s evicts nothing, as metrics exist only for cpu, memory and pods",
                         PLACE(name->where), strategy_names[kind]);
            strategies->count--;
        }
    }
}

static int64_t read_limit(const struct doc *policy, const char *key, struct error *err)
{
    return field_integer(doc_get(policy, key), INT64_MAX, 0, INT64_MAX, err);
}

static void read_policy(struct read_context *in, const struct doc *policy, const struct scenario *scenario,
                        struct descheduler_settings *rules)
{
    if (field_choice(doc_get(policy, "apiVersion"), 0, NAMES("descheduler/v1alpha2", "descheduler/v1alpha1"), in->err))
        policy = policy_from_v1alpha1(in, policy);
    field_strict_map(policy,
                     NAMES("apiVersion", "kind", "profiles", "nodeSelector", "maxNoOfPodsToEvictPerNode",
                           "maxNoOfPodsToEvictPerNamespace", "maxNoOfPodsToEvictTotal", "gracePeriodSeconds",
                           "metricsProviders", "metricsCollector", "evictionFailureEventNotification"),
                     in->err);
    rules->nodes = selector_read_text(in, doc_get(policy, "nodeSelector"));
    rules->max_per_node = read_limit(policy, "maxNoOfPodsToEvictPerNode", in->err);
    rules->max_per_namespace = read_limit(policy, "maxNoOfPodsToEvictPerNamespace", in->err);
    rules->max_total = read_limit(policy, "maxNoOfPodsToEvictTotal", in->err);
    rules->grace_us = field_integer(doc_get(policy, "gracePeriodSeconds"), -1, 0, INT32_MAX, in->err);
    rules->grace_us *= rules->grace_us > 0 ? SECOND_US : 1;
    DOC_EACH (profile, field_list(doc_get(policy, "profiles"), in->err))
        check_profile(profile, in->err);
    strategy_array strategies = {0}, balancing = {0};
    DOC_EACH (profile, failed(in->err) ? NULL : doc_get(policy, "profiles")) {
        size_t earlier = strategies.count, earlier_balancing = balancing.count;
        read_point(in, scenario, profile, false, &strategies);
        read_point(in, scenario, profile, true, &balancing);
        if (!failed(in->err) && !can_be_built(in, policy, profile)) {
            strategies.count = earlier;
            balancing.count = earlier_balancing;
        }
    }
    /* The deschedule plugins of all profiles run before any balance plugin. */
    vec_append(&strategies, balancing);
    vec_free(&balancing);
    if (!strategies.count)
        warnings_add(in->warnings, "%s: the descheduler's policy enables no strategy that can evict",
                     policy->where.file);
    arena_keep(&in->catalog->arena, &rules->strategies, &strategies);
}

void descheduler_read_policy(const struct module_loading *loading, struct descheduler_settings *rules)
{
    struct read_context *in = loading->in;
    const struct doc *policy = find_policy(in, doc_at(loading->document, "descheduler.policy"), loading->scenario);
    if (!failed(in->err))
        read_policy(in, policy, loading->scenario, rules);
}
