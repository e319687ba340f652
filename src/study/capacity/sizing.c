/* Sizes one pool with a line search, or several with a search of their mixes, and writes the answer as JSON. */
#include "study/capacity/sizing.h"

#include <math.h>

#include "scenario/settings.h"
#include "scenario/shaping.h"
#include "study/capacity/cron_peaks.h"
#include "study/capacity/line_search.h"
#include "study/capacity/losses.h"
#include "study/capacity/mixes.h"
#include "text/field.h"
#include "text/json_writer.h"

enum { MIN_REACH = 3 };

typedef VEC(const struct pool *) pool_array;

static pool_array choose_pools(const struct fleet *fleet, const struct doc *names, struct error *err)
{
    pool_array pools = {0};
    const char **known = g_new0(const char *, fleet->pools.count + 1);
    FOR_EACH (pool, fleet->pools) {
        known[pool - fleet->pools.items] = pool->name;
        bool is_named = !names && (pool->is_declared || fleet->pools.count == 1);
        DOC_EACH (name, names)
            is_named |= strcmp(name->text, pool->name) == 0;
        if (is_named)
            vec_push(&pools, pool);
    }
    DOC_EACH (name, names)
        if (!g_strv_contains(known, name->text))
            error_unknown(err, name->where, "pool", name->text, known);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    g_free(known);
    if (!pools.count)
        error_at(err, (struct where){0},
                 *all ? FORMAT("name one or more with --pool: %s", all)
                      : "add one, as in --set 'cluster.pools.general={cpu: 16, memory: 64Gi}'",
                 *all ? "it is not clear which pool to size" : "there is no pool to size");
    if (pools.count > SIZED_POOL_LIMIT)
        error_at(err, (struct where){0}, "name fewer with --pool", "the pools to mix are past the limit of %d",
                 SIZED_POOL_LIMIT);
    return pools;
}

bool sizing_prepare(struct planner *planner, const struct doc *names)
{
    struct arena *arena = &planner->runner->arena;
    const struct fleet *fleet = planner->base->scenario->fleet;
    pool_array pools = choose_pools(fleet, names, planner->err);
    symbol_array sized = {0};
    FOR_EACH (item, pools) {
        const struct pool *pool = *item;
        vec_push(&sized, pool->name);
        if (pools.count > 1 && !(fleet_price_of(fleet, pool->node_templates.items[0]) > 0))
            error_at(planner->err, (struct where){0},
                     FORMAT("set cluster.pools.%s.pricePerHour, or size one pool with --pool", pool->name),
                     "the cheapest mix needs a price for the pool %s", pool->name);
        if (pool->is_autoscaled)
            settings_put(arena, planner->settings, FORMAT("cluster.pools.%s.autoscaled", pool->name),
                         doc_new_scalar(arena, "false", planner->settings->where), planner->err);
    }
    arena_keep(arena, &planner->pools, &pools);
    arena_keep(arena, &planner->runner->run_pool.sized_pools, &sized);
    return !failed(planner->err) && planner_hold_cron_peaks(planner);
}

struct sizing {
    double load;
    struct raw_demand demand;
    /* The smallest trial that is enough or, if none is, the one that shows why. */
    const struct trial *nearest;
    const struct trial *answer; /* The cheapest trial that meets everything, or NULL. */
    enum search_coverage coverage;
};

static double price_of(const struct planner *planner, const struct sizing *sizing, const struct trial *trial)
{
    return planner->pools.count == 1 ? (double)trial->sizes.of[0] : mix_cost(&sizing->demand, trial->sizes);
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

static struct sizing size_for(struct planner *planner, double load, size_t budget)
{
    const struct scenario *scenario = planner_scenario(planner, load);
    struct sizing sizing = {load, raw_demand_of(planner, scenario ? scenario : planner->base->scenario),
                            .coverage = SEARCHED_BY_BOUNDS};
    if (planner->pools.count == 1) {
        search_one_pool(planner, &sizing);
    } else {
        struct mix_search search = {planner, &sizing.demand, load, planner->trials.count + budget};
        sizing.coverage = mixes_search(&search);
        sizing.nearest = search.best;
    }
    FOR_EACH (trial, planner->trials)
        if ((*trial)->load == load && (*trial)->is_met &&
            (!sizing.answer ||
             price_of(planner, &sizing, *trial) < price_of(planner, &sizing, sizing.answer) * (1 - 1e-9)))
            sizing.answer = *trial;
    if (planner->pools.count == 1 && sizing.answer && line_is_short(sizing.answer->sizes.of[0]))
        sizing.coverage = SEARCHED_ALL;
    return sizing;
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

static const char *explain_failure(struct planner *planner, const struct trial *trial)
{
    bool is_at_limit = true;
    for (size_t i = 0; i < planner->pools.count; i++)
        is_at_limit &= trial->sizes.of[i] == planner->pools.items[i]->max_nodes;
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
        if (trial->load != answer->load || planner->pools.count > 1 || trial->is_met)
            continue;
        below = trial->sizes.of[0] + 1 == answer->sizes.of[0] ? trial : below;
        if (trial->sizes.of[0] > answer->sizes.of[0] && !trial->is_enough)
            json_integer(json, NULL, (int64_t)trial->sizes.of[0]);
    }
    json_end_list(json);
    json_string(json, "with_one_fewer", below ? trial_failure(planner, below) : NULL);
}

static void put_sizing(struct planner *planner, struct json *json, const struct sizing *sizing)
{
    const struct trial *answer = sizing->answer;
    json_number(json, "load", sizing->load);
    json_bool(json, "found", answer);
    json_string(json, "message", answer ? trial_diagnosis(planner, answer) : explain_failure(planner, sizing->nearest));
    put_bound(planner, json, sizing);
    if (!answer) {
        json_string(json, "nodes", NULL);
        return;
    }
    planner_put_sizes(planner, json, answer->sizes);
    json_string(json, "searched", NAMES("in part", "by bounds", "all")[sizing->coverage]);

    json_number(json, "cost_per_hour", variant_mean(&answer->variant->measured, METRIC_COST_PER_HOUR));
    json_number(json, "cost_per_month",
                HOURS_PER_MONTH * variant_mean(&answer->variant->measured, METRIC_COST_PER_HOUR));
    put_neighbours(planner, json, answer);
    if (!loss_plan_is_empty(&planner->plan))
        losses_put(planner, json, answer);
}

bool sizing_run(struct planner *planner, const struct doc *loads, size_t budget, bool *is_found)
{
    VEC(struct sizing) steps = {0};
    planner_begin(planner, "capacity-size", doc_hash(budget, loads));
    DOC_EACH (load, loads)
        vec_push(&steps, size_for(planner, field_number(load, 1, 0, LOAD_LIMIT, planner->err), budget));
    if (!steps.count)
        vec_push(&steps, size_for(planner, 1, budget));
    struct json *json = planner_begin_answer(
        planner, "size", (steps.items[0].answer ? steps.items[0].answer : steps.items[0].nearest)->variant);
    *is_found = true;
    if (!planner->has_stopped)
        put_sizing(planner, json, steps.items);
    json_begin_list(json, "growth");
    for (size_t i = 0; i < steps.count && !planner->has_stopped; i++) {
        *is_found &= steps.items[i].answer != NULL;
        if (!loads)
            break;
        json_begin_map(json, NULL);
        put_sizing(planner, json, &steps.items[i]);
        json_end_map(json);
    }
    json_end_list(json);
    planner_put_trials(planner, json);
    vec_free(&steps);
    return planner_conclude(planner, json);
}
