/* Tries one axis at a time: the strategy, the version, and the share of nodes that is scored. Each combination is a
 * model, which has its own evidence and gets its own best weights. */
#include "study/inference/inference.h"

#include <math.h>

#include "config/config_doc.h"
#include "scenario/settings.h"

#define STRATEGY_KEY "args.NodeResourcesFit.scoringStrategy"
#define PACKING_SHAPE "[{utilization: 0, score: 0}, {utilization: 100, score: 10}]"

enum axis { AXIS_STRATEGY, AXIS_VERSION, AXIS_PERCENTAGE, AXES };

struct values {
    const char *of[AXES];
};

struct model {
    struct values values;
    struct evidence evidence;
    struct weights given; /* The given configuration's, by this model's scorers. */
    struct weighing best;
    bool had_order;     /* When it was tried, the best model so far knew the order of the nodes. */
    double *each;       /* The logarithm of each choice's chance under the best weights. */
    double *each_given; /* The same under the given weights. */
};

struct inferrer {
    struct experiment_runner *runner;
    const struct variant *given;
    struct values given_values;
    VEC(struct model *) models;
    struct model *best;
};

static void put_change(struct arena *arena, struct doc *changes, const char *key, const char *text)
{
    doc_put(changes, arena_format(arena, "%s", key),
            settings_parse_value(arena, arena_format(arena, "%s", text), (struct where){0}, &(struct error){0}));
}

static bool is_given(const struct inferrer *inferrer, struct values values, enum axis axis)
{
    return strcmp(values.of[axis], inferrer->given_values.of[axis]) == 0;
}

static struct doc *changes_for(const struct inferrer *inferrer, struct values values)
{
    static const char *const keys[AXES] = {STRATEGY_KEY ".type", "kubernetes", "percentageOfNodesToScore"};
    struct arena *arena = &inferrer->runner->arena;
    struct doc *changes = doc_new(arena, DOC_MAP, (struct where){0});
    for (enum axis axis = 0; axis < AXES; axis++)
        if (!is_given(inferrer, values, axis))
            put_change(arena, changes, keys[axis], values.of[axis]);
    if (!is_given(inferrer, values, AXIS_STRATEGY) && g_str_has_prefix(values.of[AXIS_STRATEGY], "Requested"))
        put_change(arena, changes, STRATEGY_KEY ".requestedToCapacityRatio.shape", PACKING_SHAPE);
    return changes;
}

/* Changes would otherwise apply to all the profiles, but the evidence is only about the default one. */
static struct doc *for_default_profile(const struct inferrer *inferrer, struct doc *changes)
{
    const struct scheduler_config *config = inferrer->given->scenario->config;
    if (doc_first(changes) && config->profiles.count > 1 && !doc_get(inferrer->given->settings, "profile"))
        doc_put(changes, "profile",
                doc_new_string(&inferrer->runner->arena, config->default_profile->name, (struct where){0}));
    return changes;
}

/* Returns NULL if the input cannot be read that way, as when an older version lacks something that it needs. */
static const struct scenario *load(const struct inferrer *inferrer, struct doc *changes)
{
    const struct variant *variant =
        experiment_runner_load(inferrer->runner, inferrer->given->name, inferrer->given->settings,
                               for_default_profile(inferrer, changes), &(struct error){0});
    return variant ? variant->scenario : NULL;
}

static int32_t weight_in_profile(const struct profile *profile, const char *plugin)
{
    for (size_t slot = 0; slot < profile->plugin_count; slot++)
        if (strcmp(profile->plugins[slot].plugin->name, plugin) == 0)
            return profile_score_weight(profile, slot);
    return 0;
}

static int32_t best_weight_so_far(const struct inferrer *inferrer, const struct profile *profile, const char *plugin)
{
    for (size_t i = 0; inferrer->best && i < inferrer->best->evidence.scorer_count; i++)
        if (strcmp(inferrer->best->evidence.scorers[i], plugin) == 0)
            return inferrer->best->best.weights.of[i];
    return weight_in_profile(profile, plugin);
}

/* Loads the model with a score from every plugin that might have one. The weights matter only for finding the order
 * of the nodes, so they are the best that are known. */
static const struct scenario *load_probe(const struct inferrer *inferrer, struct values values,
                                         const struct profile *profile)
{
    struct doc *changes = changes_for(inferrer, values);
    for (const char *const *name = NAMES("TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread",
                                         "InterPodAffinity", "NodeResourcesBalancedAllocation", "ImageLocality");
         *name; name++)
        put_change(&inferrer->runner->arena, changes, FORMAT("weights.%s", *name),
                   FORMAT("%d", MAX(best_weight_so_far(inferrer, profile, *name), 1)));
    const struct scenario *probe = load(inferrer, changes);
    return probe && probe->config->default_profile->points[POINT_SCORE].count <= SCORER_LIMIT ? probe : NULL;
}

static void fit_weights(const struct inferrer *inferrer, struct model *model, const struct profile *profile)
{
    const struct evidence *evidence = &model->evidence;
    struct weights start = {0};
    for (size_t i = 0; i < evidence->scorer_count; i++) {
        model->given.of[i] = weight_in_profile(profile, evidence->scorers[i]);
        start.of[i] = best_weight_so_far(inferrer, profile, evidence->scorers[i]);
    }
    const struct model *twin = NULL;
    FOR_EACH (other, inferrer->models)
        if ((*other)->evidence.hash == evidence->hash &&
            memcmp(&(*other)->given, &model->given, sizeof model->given) == 0)
            twin = *other;
    model->best =
        twin ? twin->best
             : weights_search(evidence, &model->given, &start, inferrer->best ? inferrer->best->best.merit : -INFINITY);
    model->each = arena_new(&inferrer->runner->arena, double, 2 * evidence->choices.count);
    model->each_given = model->each + evidence->choices.count;
    evidence_weigh(evidence, &model->best.weights, model->each);
    evidence_weigh(evidence, &model->given, model->each_given);
}

static double merit_of(const struct inferrer *inferrer, const struct model *model)
{
    double merit = model->best.merit;
    for (enum axis axis = 0; axis < AXES; axis++)
        merit -= is_given(inferrer, model->values, axis) ? 0 : COST_OF_A_CHANGE;
    return merit;
}

/* Returns whether the model could be tried. */
static bool try_model(struct inferrer *inferrer, struct values values)
{
    const struct scenario *plain = load(inferrer, changes_for(inferrer, values)),
                          *probe = plain ? load_probe(inferrer, values, plain->config->default_profile) : NULL;
    if (!probe)
        return false;
    struct model *model = arena_copy(&inferrer->runner->arena, &(struct model){values}, sizeof *model);
    model->had_order = inferrer->best && !inferrer->best->evidence.is_by_rank;
    evidence_gather(&model->evidence, probe);
    if (inferrer->best && model->evidence.choices.count != inferrer->best->evidence.choices.count) {
        evidence_free(&model->evidence);
        return false;
    }
    fit_weights(inferrer, model, plain->config->default_profile);
    vec_push(&inferrer->models, model);
    struct model *loser = model;
    if (!inferrer->best || merit_of(inferrer, model) > merit_of(inferrer, inferrer->best)) {
        loser = inferrer->best;
        inferrer->best = model;
    }
    if (loser)
        evidence_free(&loser->evidence);
    return true;
}

/* Returns the best model so far that has exactly these values, or NULL. One that may have missed the order of the
 * nodes only because its weights were far off does not count. */
static const struct model *known_model(const struct inferrer *inferrer, struct values values)
{
    const struct model *found = NULL;
    FOR_EACH (model, inferrer->models) {
        bool is_outdated =
                 (*model)->evidence.is_by_rank && !(*model)->had_order && !inferrer->best->evidence.is_by_rank,
             is_better = !is_outdated && (!found || (*model)->best.merit > found->best.merit);
        for (enum axis axis = 0; axis < AXES; axis++)
            is_better &= strcmp((*model)->values.of[axis], values.of[axis]) == 0;
        found = is_better ? *model : found;
    }
    return found;
}

static bool best_is_clearly_better(const struct inferrer *inferrer, const double *each)
{
    return is_clearly_better(inferrer->best->each, each, inferrer->best->evidence.choices.count);
}

static struct inferred_choice try_axis(struct inferrer *inferrer, enum axis axis, const char *const *candidates)
{
    struct values values = inferrer->best->values;
    for (const char *const *value = candidates; (values.of[axis] = *value); value++)
        if (!known_model(inferrer, values))
            try_model(inferrer, values);
    VEC(const char *) fitting = {0};
    for (const char *const *value = candidates; (values.of[axis] = *value); value++)
        if (known_model(inferrer, values) && !best_is_clearly_better(inferrer, known_model(inferrer, values)->each))
            vec_push(&fitting, *value);
    struct inferred_choice choice = {inferrer->best->values.of[axis]};
    arena_keep(&inferrer->runner->arena, &choice.fitting, &fitting);
    return choice;
}

static const char *strategy_of(const struct scenario *scenario)
{
    const struct doc *profile = doc_first(doc_get(scenario->config_doc, "profiles"));
    for (const struct profile *own = scenario->config->profiles.items;
         profile && own != scenario->config->default_profile; own++)
        profile = profile->next;
    const char *type =
        doc_text_at(entry_find(doc_get(profile, "pluginConfig"), "NodeResourcesFit"), "args.scoringStrategy.type");
    return *type ? type : "LeastAllocated";
}

static void search_models(struct inferrer *inferrer, struct inference *inference)
{
    static const char *const strategies[] = {"LeastAllocated", "MostAllocated", "RequestedToCapacityRatio", NULL};
    const char *versions[KUBERNETES_NEWEST - KUBERNETES_OLDEST + 2] = {0},
                                                                 *own = inferrer->given_values.of[AXIS_PERCENTAGE];
    for (int minor = KUBERNETES_OLDEST; minor <= KUBERNETES_NEWEST; minor++)
        versions[minor - KUBERNETES_OLDEST] = arena_format(&inferrer->runner->arena, "1.%d", minor);
    const char *const percentages[] = {"0", "100", g_strv_contains(NAMES("0", "100"), own) ? NULL : own, NULL};
    bool may_sample = inferrer->given->scenario->workload->recording->nodes.count > MIN_FEASIBLE_NODES_TO_FIND;
    for (const struct model *before = NULL; before != inferrer->best;) {
        before = inferrer->best;
        inference->strategy = try_axis(inferrer, AXIS_STRATEGY, strategies);
        if (inferrer->best->evidence.is_by_rank)
            try_model(inferrer, inferrer->best->values);
        if (may_sample)
            inference->percentage = try_axis(inferrer, AXIS_PERCENTAGE, percentages);
        inference->version = try_axis(inferrer, AXIS_VERSION, versions);
    }
}

static void describe_weights(const struct inferrer *inferrer, struct inference *inference)
{
    struct arena *arena = &inferrer->runner->arena;
    const struct model *best = inferrer->best;
    struct doc *changes = changes_for(inferrer, best->values);
    struct weight_range ranges[SCORER_LIMIT];
    weights_find_ranges(&best->evidence, &best->best.weights, ranges);
    VEC(struct inferred_weight) weights = {0};
    for (size_t i = 0; i < best->evidence.scorer_count; i++) {
        int32_t weight = best->best.weights.of[i];
        vec_push(&weights, (struct inferred_weight){best->evidence.scorers[i], weight, ranges[i],
                                                    isinf(ranges[i].high) && ranges[i].low * 10 <= MAX(weight, 1)});
        if (weight != best->given.of[i])
            put_change(arena, changes, FORMAT("weights.%s", best->evidence.scorers[i]), FORMAT("%d", weight));
    }
    arena_keep(arena, &inference->weights, &weights);
    inference->changes = for_default_profile(inferrer, changes);
}

static void compare_with_given(const struct inferrer *inferrer, struct inference *inference)
{
    inference->is_clearly_better = doc_first(inference->changes);
    FOR_EACH (model, inferrer->models)
        if (!doc_first(changes_for(inferrer, (*model)->values)))
            inference->is_clearly_better &= best_is_clearly_better(inferrer, (*model)->each_given);
    size_t spreading = 0;
    FOR_EACH (strategy, inference->strategy.fitting)
        spreading += strcmp(*strategy, "LeastAllocated") == 0;
    bool is_unscored = false;
    FOR_EACH (weight, inference->weights)
        is_unscored |= strcmp(weight->plugin, "NodeResourcesFit") == 0 && weight->range.high < 1;
    inference->tells_direction = !spreading || inference->strategy.fitting.count == 1 || is_unscored;
}

struct inference infer(struct experiment_runner *runner, const struct variant *given)
{
    const struct scenario *scenario = given->scenario;
    const struct profile *profile = scenario->config->default_profile;
    struct inferrer inferrer = {
        runner,
        given,
        {{strategy_of(scenario), arena_format(&runner->arena, "1.%d", scenario->kubernetes.followed.minor),
          arena_format(&runner->arena, "%d", profile->percentage_of_nodes)}}};
    struct inference inference = {0};
    if (profile->extenders_choose) {
        inference.obstacle = "an extender takes part in the choice of nodes";
    } else if (!try_model(&inferrer, inferrer.given_values)) {
        inference.obstacle = "the configuration cannot be tried with kube-scheduler's own score plugins";
    } else if (!inferrer.best->evidence.telling) {
        inference.obstacle = "in no binding did the scores prefer one node to another";
    } else {
        search_models(&inferrer, &inference);
        describe_weights(&inferrer, &inference);
        compare_with_given(&inferrer, &inference);
    }
    if (inferrer.best)
        evidence_free(&inferrer.best->evidence);
    vec_free(&inferrer.models);
    return inference;
}
