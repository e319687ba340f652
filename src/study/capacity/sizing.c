/* Chooses the search that suits a question about size, and writes its answer as JSON, beside today's cluster. */
#include "study/capacity/sizing.h"

#include <math.h>

#include "base/hash.h"
#include "scenario/shaping.h"
#include "study/capacity/autoscaler_limits.h"
#include "study/capacity/line_search.h"
#include "study/capacity/losses.h"
#include "study/capacity/mixes.h"
#include "study/capacity/pool_costs.h"
#include "study/capacity/shrinking.h"
#include "study/capacity/type_search.h"
#include "study/change.h"
#include "text/field.h"
#include "text/json_writer.h"

enum { MIN_REACH = 3 };

struct sizing {
    double load;
    struct raw_demand demand;
    /* The smallest trial that is enough or, if none is, the one that shows why. */
    const struct trial *nearest;
    const struct trial *answer; /* The cheapest trial that meets everything, or NULL. */
    enum search_coverage coverage;
    type_choices choices;
};

static double price_of(const struct planner *planner, const struct trial *trial)
{
    return planner->pools.count == 1 ? (double)trial->sizes.of[0] : trial_pools_cost(planner, trial);
}

static void search_one_pool(struct planner *planner, struct sizing *sizing)
{
    struct line line = {planner, sizing->load, .varying = 1};
    size_t zones = zone_count(planner->base->scenario),
           guess = raw_demand_nodes(&sizing->demand, sizing->demand.peak, 0, NULL);
    sizing->nearest = line_search(&line, guess + (planner->plan.each_zone && zones > 1 ? guess / (zones - 1) : 0) +
                                             planner->plan.worst_nodes);
    if (sizing->nearest->is_enough)
        line_check_around(&line, sizing->nearest->sizes.of[0], MAX(zones, MIN_REACH));
}

/* Replaces the answer with the one that the offered types give. There is none if they can serve no pool. */
static void choose_types(struct planner *planner, const struct type_offer *offer, struct sizing *sizing)
{
    sizing->nearest = type_search(planner, offer, sizing->answer ? sizing->answer : sizing->nearest, &sizing->choices);
    bool has_type = !sizing->choices.count;
    FOR_EACH (choice, sizing->choices)
        has_type |= choice->ranked[0] != NULL;
    sizing->answer = has_type && sizing->nearest->is_met ? sizing->nearest : NULL;
    sizing->coverage = planner->pools.count == 1 ? SEARCHED_BY_BOUNDS : SEARCHED_POOL_BY_POOL;
    if (!planner->has_stopped)
        sizing->demand = raw_demand_of(planner, sizing->nearest->variant->scenario);
}

static struct sizing size_for(struct planner *planner, const struct sizing_request *request, double load)
{
    const struct scenario *scenario = planner_scenario(planner, load);
    struct sizing sizing = {load, raw_demand_of(planner, scenario ? scenario : planner->base->scenario),
                            .coverage = SEARCHED_BY_BOUNDS};
    if (planner->pools.count == 1) {
        search_one_pool(planner, &sizing);
    } else if (request->is_mix) {
        struct mix_search search = {planner, &sizing.demand, load, planner->trials.count + request->budget};
        sizing.coverage = mixes_search(&search);
        sizing.nearest = search.best;
    } else {
        sizing.coverage = SEARCHED_POOL_BY_POOL;
        sizing.nearest = shrinking_search(planner, load);
        sizing.answer = sizing.nearest->is_met ? sizing.nearest : NULL;
    }
    FOR_EACH (trial, planner->trials)
        if (sizing.coverage != SEARCHED_POOL_BY_POOL && (*trial)->load == load && (*trial)->is_met &&
            !(*trial)->sizes.types[0] &&
            (!sizing.answer || price_of(planner, *trial) < price_of(planner, sizing.answer) * (1 - 1e-9)))
            sizing.answer = *trial;
    if (planner->pools.count == 1 && sizing.answer && line_is_short(sizing.answer->sizes.of[0]))
        sizing.coverage = SEARCHED_ALL;
    if (request->offer.types.count && !planner->has_stopped)
        choose_types(planner, &request->offer, &sizing);
    return sizing;
}

/* Runs the cluster as it is, or returns NULL if it has no nodes. That is an ordinary trial unless the trials differ
 * from today's cluster in more than their sizes. */
static const struct trial *try_today(struct planner *planner)
{
    const struct scenario *scenario = planner->base->scenario;
    struct sizes sizes = {0};
    bool is_ordinary = !scenario->repacks, has_nodes = scenario->nodes.count;
    FOR_EACH (pool, scenario->fleet->pools) {
        size_t index = planner_pool_index(planner, pool->name);
        has_nodes |= pool->traced_count || pool->is_autoscaled;
        if (index == planner->pools.count)
            continue;
        sizes.of[index] = pool->count;
        is_ordinary &= !pool->is_autoscaled && !pool->traced_count && pool->count >= pool->min_nodes &&
                       pool->count <= pool->max_nodes;
    }
    if (!has_nodes)
        return NULL;
    if (is_ordinary)
        return planner_trial(planner, sizes, 1);
    struct doc *settings = doc_copy(&planner->runner->arena, planner->base->settings);
    doc_remove(doc_ensure(&planner->runner->arena, settings, "cluster", DOC_MAP), "repack");
    return planner_trial_apart(planner, "today", settings);
}

static void put_bound(const struct planner *planner, struct json *json, const struct sizing *sizing)
{
    const struct raw_demand *demand = &sizing->demand;
    size_t binding = 0;
    json_begin_map(json, "lower_bound");
    if (planner->pools.count == 1) {
        json_integer(json, "nodes", (int64_t)raw_demand_nodes(demand, demand->mean, 0, &binding));
        json_integer(json, "nodes_at_peak", (int64_t)raw_demand_nodes(demand, demand->peak, 0, NULL));
    } else {
        json_number(json, "cost_per_hour", raw_demand_cost(demand, planner->pools.count, (struct sizes){0}, &binding));
    }
    json_string(json, "resource", NAMES("cpu", "memory", "gpu", "pods")[binding]);
    json_end_map(json);
}

static const char *explain_failure(struct planner *planner, const struct sizing *sizing)
{
    const struct trial *trial = sizing->nearest;
    if (trial->is_met) {
        const struct type_choice *choice = sizing->choices.items;
        return arena_format(&planner->runner->arena, "None of these types can replace the nodes of %s: %s.",
                            planner->pools.items[choice->pool]->name,
                            choice->unpriced ? "some have no price for such nodes, which --catalog can give"
                                             : "some of its pods could not run on them");
    }
    bool is_at_limit = true;
    for (size_t i = 0; i < planner->pools.count; i++)
        is_at_limit &= trial->sizes.of[i] == planner->pools.items[i]->max_nodes;
    if (trial->unmet && requirement_obstacle_of(trial->unmet, &trial->variant->measured) == OBSTACLE_REFUSED)
        return arena_format(&planner->runner->arena, "Nodes are not the cause: %s.", trial_failure(planner, trial));
    const char *diagnosis = trial->is_enough || trial->fatal ? "" : trial_diagnosis(planner, trial);
    return arena_format(&planner->runner->arena, "%s (%s): %s.%s%s",
                        trial->is_enough ? "The least that is otherwise enough falls short too"
                        : is_at_limit    ? "The most that is allowed is too little"
                                         : "More nodes have ceased to help",
                        trial->variant->name, trial_failure(planner, trial), *diagnosis ? " " : "", diagnosis);
}

/* Writes which larger sizes fail despite their size, and what fails with one node fewer than the answer. */
static void put_neighbours(struct planner *planner, struct json *json, const struct trial *answer)
{
    json_begin_list(json, "larger_sizes_unmet");
    const struct trial *below = NULL;
    FOR_EACH (item, planner->trials) {
        const struct trial *trial = *item;
        if (trial->load != answer->load || planner->pools.count > 1 || trial->is_met ||
            trial->sizes.types[0] != answer->sizes.types[0])
            continue;
        below = trial->sizes.of[0] + 1 == answer->sizes.of[0] ? trial : below;
        if (trial->sizes.of[0] > answer->sizes.of[0] && !trial->is_enough)
            json_integer(json, NULL, (int64_t)trial->sizes.of[0]);
    }
    json_end_list(json);
    json_string(json, "with_one_fewer", below ? trial_failure(planner, below) : NULL);
}

static bool is_known_to_hold(const struct sizing *sizing)
{
    return sizing->answer && !losses_are_unknown(sizing->answer);
}

static void put_sizing(struct planner *planner, struct json *json, const struct sizing *sizing,
                       const struct trial *today)
{
    const struct trial *answer = sizing->answer;
    json_number(json, "load", sizing->load);
    if (answer && !is_known_to_hold(sizing))
        json_string(json, "found", NULL);
    else
        json_bool(json, "found", answer);
    json_string(json, "message", answer ? trial_diagnosis(planner, answer) : explain_failure(planner, sizing));
    put_bound(planner, json, sizing);
    if (sizing->choices.count)
        type_choices_put(planner, json, sizing->choices);
    if (!answer) {
        json_string(json, "nodes", NULL);
        return;
    }
    planner_put_sizes(planner, json, answer);
    json_string(json, "searched", NAMES("in part", "by bounds", "all", "pool by pool")[sizing->coverage]);

    json_number(json, "cost_per_hour", variant_mean(&answer->variant->measured, METRIC_COST_PER_HOUR));
    json_number(json, "cost_per_month",
                HOURS_PER_MONTH * variant_mean(&answer->variant->measured, METRIC_COST_PER_HOUR));
    json_number(json, "saving_per_month",
                today ? HOURS_PER_MONTH * (variant_mean(&today->variant->measured, METRIC_COST_PER_HOUR) -
                                           variant_mean(&answer->variant->measured, METRIC_COST_PER_HOUR))
                      : NAN);
    json_begin_map(json, "cluster");
    cluster_put(json, answer->variant);
    json_end_map(json);
    put_neighbours(planner, json, answer);
    losses_put_verdict(planner, json, answer);
}

static void put_today(struct planner *planner, struct json *json, const struct trial *today)
{
    json_begin_map(json, "today");
    cluster_put(json, today->variant);
    json_string(json, "failure", today->is_met ? NULL : trial_failure(planner, today));
    json_end_map(json);
}

/* Answers the same question without the scenario's what-if, to show how much of the answer is due to that. */
static void put_without_change(struct planner *planner, struct json *json, const struct sizing_request *request,
                               double load)
{
    struct error err = {0};
    struct planner other = {planner->runner,
                            change_settings_before(&planner->runner->arena, planner->settings, planner->base->scenario),
                            planner->base,
                            planner->requirements,
                            planner->seeds,
                            planner->plan,
                            &err,
                            planner->pools,
                            .name_prefix = "without the change, "};
    if (!other.settings)
        return;
    planner_reload_base(&other);
    const struct trial *answer = failed(&err) ? NULL : size_for(&other, request, load).answer;
    planner->has_stopped = other.has_stopped && !failed(&err);
    json_begin_map(json, "without_change");
    if (answer && !other.has_stopped)
        cluster_put(json, answer->variant);
    json_end_map(json);
    planner_free(&other);
}

bool sizing_run(struct planner *planner, const struct sizing_request *request, bool *is_found)
{
    VEC(struct sizing) steps = {0};
    const struct doc *loads = request->loads;
    uint64_t options = doc_hash(hash_mix(request->budget, request->is_mix), loads);
    FOR_EACH (offered, request->offer.types)
        options = hash_text(hash_mix(options, offered->is_named), offered->type.name);
    planner_begin(planner, "capacity-size", options);
    const struct trial *today = try_today(planner);
    DOC_EACH (load, loads)
        vec_push(&steps, size_for(planner, request, field_number(load, 1, 0, LOAD_LIMIT, planner->err)));
    if (!steps.count)
        vec_push(&steps, size_for(planner, request, 1));
    struct json *json = planner_begin_answer(
        planner, "size", (steps.items[0].answer ? steps.items[0].answer : steps.items[0].nearest)->variant);
    *is_found = true;
    if (!planner->has_stopped && today)
        put_today(planner, json, today);
    if (!planner->has_stopped)
        put_sizing(planner, json, steps.items, today);
    if (!planner->has_stopped)
        put_without_change(planner, json, request, steps.items[0].load);
    json_bool(json, "repacks_by_default_scheduler",
              planner->base->scenario->repacks && !doc_get(planner->settings, "config"));
    double highest = 0;
    FOR_EACH (step, steps)
        highest = MAX(highest, step->load);
    autoscaler_limits_put(json, planner->base->scenario, highest);
    json_begin_list(json, "growth");
    for (size_t i = 0; i < steps.count && !planner->has_stopped; i++) {
        *is_found &= is_known_to_hold(&steps.items[i]);
        if (!loads)
            break;
        json_begin_map(json, NULL);
        put_sizing(planner, json, &steps.items[i], today);
        json_end_map(json);
    }
    json_end_list(json);
    planner_put_trials(planner, json);
    vec_free(&steps);
    return planner_conclude(planner, json);
}
