/* Translates a configuration of kube-batch or Volcano into a profile. The predicates plugin becomes kube-scheduler's
 * filters, and nodeorder becomes its scores. */
#include "config/stages.h"
#include "text/doc_reader.h"

struct translation {
    struct config_edit *edit;
    struct doc *profile, *cycle;
};

static const char skeleton[] =
    "{apiVersion: " CONFIG_GROUP
    "v1, kind: KubeSchedulerConfiguration, profiles: [{schedulerName: default-scheduler, plugins: {"
    "queueSort: {disabled: [{name: '*'}], enabled: [{name: Volcano}]}, postFilter: {disabled: [{name: '*'}]}, "
    "filter: {disabled: [{name: '*'}], enabled: [{name: NodeUnschedulable}, {name: NodeName}, {name: "
    "NodeResourcesFit}, {name: DynamicResources}]}, "
    "score: {disabled: [{name: '*'}]}}, pluginConfig: [{name: Volcano, args: {actions: [], plugins: []}}]}]}";

static void append_text(struct translation *at, const char *list, const char *text, struct where where)
{
    doc_append((struct doc *)doc_get(at->cycle, list), NULL, doc_new_string(at->edit->arena, text, where));
}

static void read_actions(struct translation *at, const struct doc *setting)
{
    g_auto(GStrv) actions = g_strsplit(field_text(setting, "", at->edit->in->err), ",", -1);
    for (char **action = actions; *action; action++) {
        if (g_strv_contains(NAMES("enqueue", "allocate", "backfill"), g_strstrip(*action)))
            append_text(at, "actions", *action, setting->where);
        else
            config_refuse_unknown(at->edit, setting->where, FORMAT("the action '%s'", *action),
                                  nearest_name(*action, NAMES("enqueue", "allocate", "backfill")));
    }
}

/* Removes an argument and returns it, so that the arguments which are left over can be refused as unknown. */
static const struct doc *take(struct doc *arguments, const char *key)
{
    const struct doc *value = doc_get(arguments, key);
    if (value)
        doc_detach(arguments, value);
    return value;
}

static int64_t take_weight(struct translation *at, struct doc *arguments, const char *key, int64_t fallback)
{
    return field_integer(take(arguments, key), fallback, 0, TOTAL_WEIGHT_LIMIT, at->edit->in->err);
}

static void read_predicates(struct translation *at, struct doc *arguments, struct where where)
{
    static const struct {
        const char *plugin, *key;
    } filters[] = {
        {"TaintToleration", "TaintToleration"},     {"NodeAffinity", "NodeAffinity"},   {"NodePorts", "NodePorts"},
        {"NodeVolumeLimits", "NodeVolumeLimits"},   {"VolumeBinding", "VolumeBinding"}, {"VolumeZone", "VolumeZone"},
        {"PodTopologySpread", "PodTopologySpread"}, {"InterPodAffinity", "PodAffinity"}};
    struct doc *lists = (struct doc *)doc_at(at->profile, "plugins.filter");
    doc_remove(lists, "enabled");
    struct doc *disabled = doc_put(lists, "disabled", doc_new(at->edit->arena, DOC_LIST, where));
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (!field_bool(take(arguments, FORMAT("predicate.%sEnable", filters[i].key)), true, at->edit->in->err))
            entry_ensure(at->edit->arena, disabled, filters[i].plugin, where);
    take(arguments, "predicate.CacheEnable");
}

static void read_node_order(struct translation *at, struct doc *arguments, struct where where)
{
    static const struct {
        const char *key, *plugin;
        int64_t weight;
    } scores[] = {{"nodeaffinity.weight", "NodeAffinity", 2},
                  {"podaffinity.weight", "InterPodAffinity", 2},
                  {"balancedresource.weight", "NodeResourcesBalancedAllocation", 1},
                  {"tainttoleration.weight", "TaintToleration", 3},
                  {"imagelocality.weight", "ImageLocality", 1},
                  {"podtopologyspread.weight", "PodTopologySpread", 2}};
    int64_t least = take_weight(at, arguments, "leastrequested.weight", 1);
    profile_set_net_fit(at->edit, at->profile, least, take_weight(at, arguments, "mostrequested.weight", 0), where);
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        profile_set_weight(at->edit->arena, at->profile, scores[i].plugin,
                           take_weight(at, arguments, scores[i].key, scores[i].weight), where);
}

static void read_binpack(struct translation *at, struct doc *arguments, struct where where)
{
    struct arena *arena = at->edit->arena;
    struct doc *resources =
        doc_ensure(arena, profile_ensure_args(arena, at->profile, "binpack"), "resources", DOC_LIST);
    g_auto(GStrv) names = g_strsplit(
        FORMAT("cpu,memory,%s", field_text(take(arguments, "binpack.resources"), "", at->edit->in->err)), ",", -1);
    for (char **name = names; *name; name++) {
        g_strstrip(*name);
        int64_t weight =
            take_weight(at, arguments, FORMAT("binpack.%s%s", name < names + 2 ? "" : "resources.", *name), 1);
        if (**name && weight)
            doc_put(entry_ensure(arena, resources, *name, where), "weight",
                    doc_new_scalar(arena, FORMAT("%d", (int)weight), where));
    }
    profile_set_weight(arena, at->profile, "binpack", take_weight(at, arguments, "binpack.weight", 1), where);
}

/* Refuses a plugin's enable... switches if they differ from their defaults. Switches for actions that podsim lacks
 * change nothing, so they are ignored. */
static void refuse_switches(struct translation *at, const struct doc *plugin)
{
    DOC_EACH (entry, plugin) {
        if (g_strv_contains(NAMES("name", "arguments"), entry->key) ||
            g_regex_match_simple("^enabled?(Preemptable|Reclaimable|JobStarving|Victim|JobPipelined|Preemptive)$",
                                 entry->key, G_REGEX_RAW, 0))
            continue;
        bool is_usual = g_str_has_prefix(entry->key, "enable") &&
                        field_bool(entry, true, at->edit->in->err) != g_str_has_suffix(entry->key, "Hierarchy");
        if (!is_usual)
            config_refuse_unknown(at->edit, entry->where,
                                  FORMAT("%s's setting '%s'", doc_text_at(plugin, "name"), entry->key), NULL);
    }
}

static void read_plugin(struct translation *at, const struct doc *plugin)
{
    static const char *const known[] = {"priority",  "gang",    "drf",        "proportion",  "overcommit",
                                        "nodeorder", "binpack", "predicates", "conformance", NULL};
    struct error *err = at->edit->in->err;
    const char *name = field_text(field_required(field_map(plugin, err), "name", err), "", err);
    struct doc *arguments = doc_copy(at->edit->arena, field_map(doc_get(plugin, "arguments"), err));
    if (!g_strv_contains(known, name)) {
        config_refuse_unknown(at->edit, plugin->where, FORMAT("Volcano's plugin '%s'", name),
                              nearest_name(name, known));
        return;
    }
    refuse_switches(at, plugin);
    if (strcmp(name, "predicates") == 0)
        read_predicates(at, arguments, plugin->where);
    else if (strcmp(name, "nodeorder") == 0)
        read_node_order(at, arguments, plugin->where);
    else if (strcmp(name, "binpack") == 0)
        read_binpack(at, arguments, plugin->where);
    else if (strcmp(name, "conformance") != 0) /* conformance only protects pods from the actions that evict. */
        append_text(at, "plugins", name, plugin->where);
    if (strcmp(name, "overcommit") == 0 && doc_get(arguments, "overcommit-factor"))
        doc_put(at->cycle, "overcommitFactor", doc_copy(at->edit->arena, take(arguments, "overcommit-factor")));
    DOC_EACH (argument, arguments)
        if (g_strcmp0(argument->text, "false") != 0)
            config_refuse_unknown(at->edit, argument->where, FORMAT("%s's argument '%s'", name, argument->key), NULL);
}

struct doc *config_from_volcano(struct config_edit *edit, const struct doc *volcano)
{
    struct error *err = edit->in->err;
    struct doc *config = doc_read_text(skeleton, volcano->where, edit->arena, err);
    if (!config)
        return config_doc_create(edit->arena, volcano->where);
    struct translation at = {edit, config_doc_profiles(edit->arena, config)->first};
    at.cycle = profile_ensure_args(edit->arena, at.profile, "Volcano");
    field_strict_map(volcano, NAMES("actions", "tiers", "configurations", "metrics"), err);
    if (doc_first(doc_get(volcano, "configurations")))
        config_refuse_unknown(edit, doc_get(volcano, "configurations")->where, "the actions' own configurations", NULL);
    read_actions(&at, doc_get(volcano, "actions"));
    DOC_EACH (tier, field_list(doc_get(volcano, "tiers"), err))
        DOC_EACH (plugin, field_list(doc_get(field_strict_map(tier, NAMES("plugins"), err), "plugins"), err))
            read_plugin(&at, plugin);
    return config;
}
