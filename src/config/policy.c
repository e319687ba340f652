/* Translates the Policy file of Kubernetes 1.11 into a KubeSchedulerConfiguration. Each predicate and priority maps
 * to the plugins that have the same purpose today. */
#include "config/stages.h"
#include "text/doc_reader.h"

struct mapping {
    const char *const *names;
    const char *const *plugins;
    const char *difference; /* How the plugins differ from the original, for a warning. NULL if they decide alike. */
};

static const char attach_limits[] = "limits come from the CSINode objects, not from built-in numbers";

static const struct mapping predicates[] = {
    {NAMES("GeneralPredicates"), NAMES("NodeResourcesFit", "NodePorts", "NodeName", "NodeAffinity")},
    {NAMES("PodFitsResources"), NAMES("NodeResourcesFit")},
    {NAMES("PodFitsHostPorts", "PodFitsPorts"), NAMES("NodePorts")},
    {NAMES("HostName"), NAMES("NodeName")},
    {NAMES("MatchNodeSelector"), NAMES("NodeAffinity")},
    {NAMES("PodToleratesNodeTaints"), NAMES("TaintToleration")},
    {NAMES("CheckNodeUnschedulable"), NAMES("NodeUnschedulable")},
    {NAMES("CheckNodeCondition", "CheckNodeMemoryPressure", "CheckNodeDiskPressure", "CheckNodePIDPressure"),
     NAMES("TaintToleration"), "node conditions act only through their taints"},
    {NAMES("NoDiskConflict"), NAMES("VolumeRestrictions")},
    {NAMES("NoVolumeZoneConflict"), NAMES("VolumeZone")},
    {NAMES("CheckVolumeBinding"), NAMES("VolumeBinding")},
    {NAMES("MaxEBSVolumeCount", "MaxGCEPDVolumeCount", "MaxAzureDiskVolumeCount", "MaxCinderVolumeCount",
           "MaxCSIVolumeCountPred"),
     NAMES("NodeVolumeLimits"), attach_limits},
    {NAMES("MatchInterPodAffinity"), NAMES("InterPodAffinity")},
    {NAMES("EvenPodsSpread"), NAMES("PodTopologySpread")},
    {NULL},
};

static const struct mapping priorities[] = {
    {NAMES("LeastRequestedPriority"), NAMES("LeastAllocated")},
    {NAMES("MostRequestedPriority"), NAMES("MostAllocated")},
    {NAMES("BalancedResourceAllocation"), NAMES("NodeResourcesBalancedAllocation"),
     "it takes off half as much for the same imbalance"},
    {NAMES("SelectorSpreadPriority"), NAMES("SelectorSpread")},
    {NAMES("ServiceSpreadingPriority"), NAMES("SelectorSpread"),
     "it spreads controllers' pods too, not only Services'"},
    {NAMES("InterPodAffinityPriority"), NAMES("InterPodAffinity")},
    {NAMES("NodePreferAvoidPodsPriority"), NAMES("NodePreferAvoidPods")},
    {NAMES("NodeAffinityPriority"), NAMES("NodeAffinity")},
    {NAMES("TaintTolerationPriority"), NAMES("TaintToleration")},
    {NAMES("ImageLocalityPriority"), NAMES("ImageLocality"), "it also weighs how many nodes have the image"},
    {NAMES("EvenPodsSpreadPriority"), NAMES("PodTopologySpread")},
    {NAMES("EqualPriority"), (const char *const[]){NULL}},
    {NULL},
};

static const char default_lists[] =
    "{predicates: [{name: GeneralPredicates}, {name: PodToleratesNodeTaints}, {name: CheckNodeCondition},"
    " {name: NoDiskConflict}, {name: NoVolumeZoneConflict}, {name: CheckVolumeBinding}, {name: MaxEBSVolumeCount},"
    " {name: MatchInterPodAffinity}],"
    " priorities: [{name: SelectorSpreadPriority, weight: 1}, {name: InterPodAffinityPriority, weight: 1},"
    " {name: LeastRequestedPriority, weight: 1}, {name: BalancedResourceAllocation, weight: 1},"
    " {name: NodePreferAvoidPodsPriority, weight: 10000}, {name: NodeAffinityPriority, weight: 1},"
    " {name: TaintTolerationPriority, weight: 1}]}";

struct translation {
    struct config_edit *edit;
    struct doc *profile;
    /* The weights of the least-requested, most-requested and capacity-ratio priorities, which all become
     * NodeResourcesFit. */
    int64_t least, most, ratio;
};

static void note_approximation(struct translation *at, const struct doc *entry, const char *plugin,
                               const char *difference)
{
    warnings_add_once(at->edit->in->warnings, difference, "%s: %s is approximated by %s: %s", entry->where.file,
                      doc_text_at(entry, "name"), plugin, difference);
}

static const char *const *plugins_for(struct translation *at, const struct mapping *mappings, const struct doc *entry,
                                      const char *what)
{
    static const char *const none[] = {NULL};
    const char *name = doc_text_at(entry, "name"), *nearest = NULL;
    for (const struct mapping *mapping = mappings; mapping->names; mapping++) {
        nearest = nearest ? nearest : nearest_name(name, mapping->names);
        if (!g_strv_contains(mapping->names, name))
            continue;
        if (mapping->difference)
            note_approximation(at, entry, mapping->plugins[0], mapping->difference);
        return mapping->plugins;
    }
    config_refuse_unknown(at->edit, entry->where, FORMAT("the %s '%s'", what, name), nearest);
    return none;
}

static void keep_filter(struct translation *at, const char *plugin)
{
    entry_remove(profile_list(at->profile, "preFilter", "disabled"), plugin);
    entry_remove(profile_list(at->profile, "filter", "disabled"), plugin);
}

static struct doc *append_map(struct translation *at, struct doc *map, const char *key)
{
    return doc_append(doc_ensure(at->edit->arena, map, key, DOC_LIST), NULL,
                      doc_new(at->edit->arena, DOC_MAP, map->where));
}

static void put_text(struct translation *at, struct doc *map, const char *key, const char *text)
{
    doc_put(map, key, doc_new_scalar(at->edit->arena, text, map->where));
}

static struct doc *added_affinity(struct translation *at)
{
    return doc_ensure(at->edit->arena, profile_ensure_args(at->edit->arena, at->profile, "NodeAffinity"),
                      "addedAffinity", DOC_MAP);
}

static void ask_for_label(struct translation *at, struct doc *term, const struct doc *label, const struct doc *argument)
{
    struct doc *expression = append_map(at, term, "matchExpressions");
    put_text(at, expression, "key", field_text(label, "", at->edit->in->err));
    put_text(at, expression, "operator",
             field_bool(doc_get(argument, "presence"), false, at->edit->in->err) ? "Exists" : "DoesNotExist");
}

static void add_predicate(struct translation *at, const struct doc *entry)
{
    const struct doc *presence = doc_at(entry, "argument.labelsPresence");
    if (!presence) {
        for (const char *const *plugin = plugins_for(at, predicates, entry, "predicate"); *plugin; plugin++)
            keep_filter(at, *plugin);
        return;
    }
    note_approximation(at, entry, "NodeAffinity",
                       "the labels become its addedAffinity, so pods' own node selectors count too");
    keep_filter(at, "NodeAffinity");
    DOC_EACH (label, field_list(doc_get(presence, "labels"), at->edit->in->err)) {
        struct doc *required =
            doc_ensure(at->edit->arena, added_affinity(at), "requiredDuringSchedulingIgnoredDuringExecution", DOC_MAP);
        struct doc *term = (struct doc *)doc_first(doc_get(required, "nodeSelectorTerms"));
        ask_for_label(at, term ? term : append_map(at, required, "nodeSelectorTerms"), label, presence);
    }
}

static void add_weight(struct translation *at, const char *plugin, int64_t weight, struct where where)
{
    if (strcmp(plugin, "LeastAllocated") == 0 || strcmp(plugin, "MostAllocated") == 0) {
        *(*plugin == 'L' ? &at->least : &at->most) += weight;
        return;
    }
    const struct doc *earlier = doc_get(entry_find(profile_list(at->profile, "score", "enabled"), plugin), "weight");
    profile_set_weight(at->edit->arena, at->profile, plugin,
                       weight + field_integer(earlier, 0, 0, INT32_MAX, at->edit->in->err), where);
}

static void add_priority(struct translation *at, const struct doc *entry)
{
    struct error *err = at->edit->in->err;
    int64_t weight = field_integer(field_required(entry, "weight", err), 1, 1, TOTAL_WEIGHT_LIMIT, err);
    const struct doc *preference = doc_at(entry, "argument.labelPreference"),
                     *apart = doc_at(entry, "argument.serviceAntiAffinity");
    const struct doc *shape = doc_at(entry, "argument.requestedToCapacityRatioArguments");
    if (preference) {
        note_approximation(at, entry, "NodeAffinity",
                           "the label becomes a preferred term, which shares its score with pods' own");
        struct doc *term = append_map(at, added_affinity(at), "preferredDuringSchedulingIgnoredDuringExecution");
        put_text(at, term, "weight", FORMAT("%d", (int)MIN(weight, 100)));
        ask_for_label(at, doc_ensure(at->edit->arena, term, "preference", DOC_MAP), doc_get(preference, "label"),
                      preference);
        add_weight(at, "NodeAffinity", weight, entry->where);
    } else if (apart) {
        note_approximation(at, entry, "PodTopologySpread", "the label becomes a default soft constraint");
        struct doc *constraint = append_map(at, profile_ensure_args(at->edit->arena, at->profile, "PodTopologySpread"),
                                            "defaultConstraints");
        put_text(at, constraint, "maxSkew", "1");
        put_text(at, constraint, "topologyKey", doc_text_at(apart, "label"));
        put_text(at, constraint, "whenUnsatisfiable", "ScheduleAnyway");
        add_weight(at, "PodTopologySpread", weight, entry->where);
    } else if (shape) {
        profile_set_strategy(at->edit->arena, at->profile, "RequestedToCapacityRatio", shape);
        at->ratio = weight;
    } else if (doc_text_is(entry, "name", "RequestedToCapacityRatioPriority")) {
        note_approximation(at, entry, "LeastAllocated", "that is what its default shape describes");
        at->least += weight;
    } else {
        for (const char *const *plugin = plugins_for(at, priorities, entry, "priority"); *plugin; plugin++)
            add_weight(at, *plugin, weight, entry->where);
    }
}

/* Disables every score, and every filter that a predicate can enable except NodeUnschedulable. The Policy then turns
 * on what it lists. */
static void switch_all_off(struct translation *at, struct where where)
{
    struct arena *arena = at->edit->arena;
    for (const struct mapping *mapping = predicates; mapping->names; mapping++)
        for (const char *const *plugin = mapping->plugins; *plugin; plugin++)
            for (const char *const *point = NAMES("preFilter", "filter"); *point; point++)
                entry_ensure(arena, profile_ensure_list(arena, at->profile, *point, "disabled"), *plugin, where);
    keep_filter(at, "NodeUnschedulable");
    entry_ensure(arena, profile_ensure_list(arena, at->profile, "score", "disabled"), "*", where);
    put_text(at, profile_ensure_args(arena, at->profile, "PodTopologySpread"), "defaultingType", "List");
}

struct doc *config_from_policy(struct config_edit *edit, const struct doc *policy)
{
    struct error *err = edit->in->err;
    field_strict_map(policy,
                     NAMES("kind", "apiVersion", "metadata", "predicates", "priorities", "extenders",
                           "hardPodAffinitySymmetricWeight", "alwaysCheckAllPredicates"),
                     err);
    struct doc *config = config_doc_create(edit->arena, policy->where),
               *lists = doc_read_text(default_lists, policy->where, edit->arena, err);
    if (!lists)
        return config;
    struct translation at = {edit, config_doc_profiles(edit->arena, config)->first};
    warnings_add(edit->in->warnings,
                 "%s: a Policy runs on today's plugins, which score from 0 to 100 and break ties by chance; Kubernetes "
                 "1.11 scored from 0 to 10 and took ties in turn",
                 policy->where.file);
    put_text(&at, config, "percentageOfNodesToScore", "100");
    switch_all_off(&at, policy->where);
    DOC_EACH (entry, field_list(doc_get(doc_get(policy, "predicates") ? policy : lists, "predicates"), err))
        add_predicate(&at, field_strict_map(entry, NAMES("name", "argument", "order"), err) ? entry : lists);
    DOC_EACH (entry, field_list(doc_get(doc_get(policy, "priorities") ? policy : lists, "priorities"), err))
        add_priority(&at, field_strict_map(entry, NAMES("name", "weight", "argument"), err) ? entry : lists);
    if (at.ratio && (at.least || at.most))
        warnings_add(
            edit->in->warnings,
            "%s: NodeResourcesFit has one strategy, so the capacity ratio takes the place of least and most requested",
            policy->where.file);
    profile_set_net_fit(edit, at.profile, at.ratio ? at.ratio : at.least, at.ratio ? 0 : at.most, policy->where);
    if (doc_get(policy, "hardPodAffinitySymmetricWeight"))
        doc_put(profile_ensure_args(edit->arena, at.profile, "InterPodAffinity"), "hardPodAffinityWeight",
                doc_copy(edit->arena, doc_get(policy, "hardPodAffinitySymmetricWeight")));
    if (doc_get(policy, "extenders"))
        doc_put(config, "extenders", doc_copy(edit->arena, doc_get(policy, "extenders")));
    return config;
}
