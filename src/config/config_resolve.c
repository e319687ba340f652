/* Runs the stages of stages.h, which turn a configuration document into a scheduler_config. The checks follow
 * ValidateKubeSchedulerConfiguration in pkg/scheduler/apis/config/validation/validation.go. */
#include "base/clock.h"
#include "config/config.h"
#include "config/stages.h"
#include "model/features.h"

static void check_other_keys(const struct doc *doc, struct error *err)
{
    field_strict_map(doc,
                     NAMES("apiVersion", "kind", "parallelism", "leaderElection", "clientConnection", "enableProfiling",
                           "enableContentionProfiling", "percentageOfNodesToScore", "podInitialBackoffSeconds",
                           "podMaxBackoffSeconds", "profiles", "extenders", "delayCacheUntilActive"),
                     err);
    field_strict_map(doc_get(doc, "leaderElection"),
                     NAMES("leaderElect", "leaseDuration", "renewDeadline", "retryPeriod", "resourceLock",
                           "resourceName", "resourceNamespace"),
                     err);
    field_strict_map(doc_get(doc, "clientConnection"),
                     NAMES("kubeconfig", "acceptContentTypes", "contentType", "qps", "burst"), err);
    field_integer(doc_get(doc, "parallelism"), 1, 1, INT32_MAX, err);
    DOC_EACH (profile, field_list(doc_get(doc, "profiles"), err))
        if (!field_strict_map(profile, NAMES("schedulerName", "percentageOfNodesToScore", "plugins", "pluginConfig"),
                              err))
            error_at(err, profile->where, "give it a schedulerName, or remove it", "this profile is empty");
}

static const char *name_of(const struct doc *profile)
{
    return doc_get(profile, "schedulerName") ? doc_text_at(profile, "schedulerName") : "default-scheduler";
}

/* Returns the index of the profile that takes the pods which name default-scheduler, or no scheduler. */
static size_t choose_profile(struct read_context *in, const struct doc *profiles, const struct doc *chosen)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    DOC_EACH (profile, profiles)
        g_ptr_array_add(names, (char *)name_of(profile));
    g_ptr_array_add(names, NULL);
    if (chosen)
        return (size_t)field_choice(chosen, 0, (const char *const *)names->pdata, in->err);
    for (size_t i = 0; names->pdata[i]; i++)
        if (strcmp(names->pdata[i], "default-scheduler") == 0)
            return i;
    warnings_add(in->warnings,
                 "%s: no profile is called default-scheduler, so pods that name that one or none go to '%s'; --profile "
                 "chooses another",
                 profiles->where.file, name_of(profiles->first));
    return 0;
}

static bool has_scoring_extender(const struct doc *config)
{
    DOC_EACH (extender, doc_get(config, "extenders"))
        if (*doc_text_at(extender, "prioritizeVerb"))
            return true;
    return false;
}

static void read_tie_break(struct read_context *in, const struct doc *config, const struct config_request *request,
                           struct profile *profile)
{
    enum { TIES_RANDOM, TIES_NODE_RANK, TIES_HEAP }; /* The choices of tieBreak. */
    unsigned needs = profile_needs(profile);
    /* kube-scheduler still draws among the nodes that an extender has scored, and Volcano always draws. */
    bool heaps =
        read_has_feature(in, FEATURE_TIES_BY_HEAP) && !has_scoring_extender(config) && !(needs & NEEDS_BATCH_CYCLE);
    int usual = needs & NEEDS_RANKED_TIES ? TIES_NODE_RANK : heaps ? TIES_HEAP : TIES_RANDOM;
    int chosen = key_read_choice(key_find(config_keys, "tieBreak"), request->tie_break, usual, in->err);
    profile->ranks_ties = chosen == TIES_NODE_RANK;
    profile->heaps_ties = chosen == TIES_HEAP;
    profile->filters_in_parallel = field_integer(doc_get(config, "parallelism"), 16, 1, INT32_MAX, in->err) > 1;
}

static void read_profiles(struct read_context *in, const struct doc *doc, const struct config_request *request,
                          struct scheduler_config *config)
{
    const struct doc *list = doc_get(doc, "profiles");
    struct profile *profiles = arena_new(&in->catalog->arena, struct profile, doc_count(list));
    int64_t percentage = field_integer(doc_get(doc, "percentageOfNodesToScore"), 0, 0, 100, in->err);
    config->profiles.items = profiles;
    DOC_EACH (item, list) {
        struct profile *profile = &profiles[config->profiles.count];
        profile->name = catalog_intern(in->catalog, name_of(item));
        profile->percentage_of_nodes =
            (int)field_integer(doc_get(item, "percentageOfNodesToScore"), percentage, 0, 100, in->err);
        if (!*profile->name || (list->first->next && !doc_get(item, "schedulerName")))
            error_at(in->err, item->where, "only a lone profile may leave it out", "this profile has no schedulerName");
        FOR_EACH (other, config->profiles)
            if (other->name == profile->name)
                error_at(in->err, item->where, "give each its own schedulerName", "two profiles are called %s",
                         profile->name);
        profile_read(in, item, profile);
        if (doc_first(doc_get(doc, "extenders")))
            profile_add_extenders(in, doc_get(doc, "extenders"), request->sends_state, profile);
        read_tie_break(in, doc, request, profile);
        if (profile_sorter(profile)->plugin != profile_sorter(profiles)->plugin)
            error_at(in->err, item->where, "profiles share one queue",
                     "the queueSort plugin has to be the same for all profiles");
        config->profiles.count++;
    }
}

static void read_backoff(const struct doc *doc, struct scheduler_config *config, struct error *err)
{
    config->initial_backoff_us =
        field_integer(doc_get(doc, "podInitialBackoffSeconds"), 1, 1, INT32_MAX, err) * SECOND_US;
    config->max_backoff_us = field_integer(doc_get(doc, "podMaxBackoffSeconds"), 10, 1, INT32_MAX, err) * SECOND_US;
    if (config->max_backoff_us < config->initial_backoff_us)
        error_at(err, doc_get(doc, "podInitialBackoffSeconds")->where,
                 "raise podMaxBackoffSeconds, which is 10 by default",
                 "podMaxBackoffSeconds must be at least podInitialBackoffSeconds");
}

static void override_profiles(struct config_edit *edit, struct doc *config, const struct config_request *request,
                              size_t chosen)
{
    size_t index = 0;
    EACH_EDITABLE (profile, config_doc_profiles(edit->arena, config)) {
        if (index++ != chosen && request->profile)
            continue;
        profile_override(edit, profile, request->weights, request->args);
        if (request->percentage)
            doc_put(profile, "percentageOfNodesToScore", doc_copy(edit->arena, request->percentage));
    }
}

const struct scheduler_config *config_resolve(struct read_context *in, const struct config_request *request,
                                              const struct doc **as_v1)
{
    /* A configuration is resolved anew for each scenario, so its questions are no reason to read the input again. */
    uint64_t asked_features = in->catalog->asked_features;
    struct config_edit edit = {&in->catalog->arena, in, request->skips_unknown, request->calls_extenders};
    struct doc *doc = doc_text_is(request->doc, "kind", "Policy") ? config_from_policy(&edit, request->doc)
                      : config_is_volcanos(request->doc)          ? config_from_volcano(&edit, request->doc)
                                                                  : doc_copy(edit.arena, request->doc);
    config_upgrade(&edit, doc);
    check_other_keys(doc, in->err);
    if (failed(in->err))
        return NULL;
    /* The copy for `as_v1` keeps the plugins and extenders that podsim runs without, because the real scheduler
     * needs them. */
    struct doc *exported = doc_copy(edit.arena, doc);
    config_add_retired_defaults(&edit, doc, request->doc);
    config_check_unknowns(&edit, doc);
    size_t chosen = choose_profile(in, doc_get(doc, "profiles"), request->profile);
    override_profiles(&edit, doc, request, chosen);
    override_profiles(&edit, exported, request, chosen);
    struct scheduler_config *config = arena_new(edit.arena, struct scheduler_config, 1);
    read_profiles(in, doc, request, config);
    read_backoff(doc, config, in->err);
    config->default_profile = &config->profiles.items[chosen];
    config->takes_all_pods = request->takes_all_pods;
    *as_v1 = exported;
    in->catalog->asked_features = asked_features;
    return failed(in->err) ? NULL : config;
}

void config_check(struct catalog *catalog, const struct config_request *request, struct error *err)
{
    struct warnings unused = {0};
    const struct doc *as_v1 = NULL;
    uint64_t features = catalog->kubernetes.features;
    catalog->kubernetes.features = UINT64_MAX;
    config_resolve(&(struct read_context){catalog, &unused, err}, request, &as_v1);
    catalog->kubernetes.features = features;
    warnings_free(&unused);
}
