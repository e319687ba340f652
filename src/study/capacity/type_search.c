/* Branch and bound over instance types, for one pool after another. The types are tried in the order of the least that
 * they could cost. A type is ruled out by that bound, or else by one trial with as many nodes as it could afford. */
#include "study/capacity/type_search.h"

#include <math.h>

#include "metrics/placeable.h"
#include "readers/pool_settings.h"
#include "study/capacity/line_search.h"
#include "study/capacity/pool_costs.h"
#include "study/capacity/raw_demand.h"
#include "text/json_writer.h"

/* A type that would cost this many times as much as the best is not worth showing as a runner-up. */
enum { MAX_COST_RATIO = 4 };

struct candidate {
    const struct instance_type *type;
    double price;       /* Of its cheapest node, since a pool may mix spot and on-demand nodes. */
    double raw_nodes;   /* How many nodes the peak demand alone needs. */
    double lowest_cost; /* No size that is enough costs less. */
    double order;       /* The cost of `raw_nodes`, which is a guess where it is no bound. */
};

struct pool_search {
    struct planner *planner;
    const struct trial *start;
    struct type_choice *choice;
    struct raw_demand demand;
    double packing; /* The nodes that the latest type needed, for each that the demand alone needs. */
    const struct trial *failure;
};

static const struct pool *pool_of(const struct pool_search *search)
{
    return search->planner->pools.items[search->choice->pool];
}

static double cost_of(const struct pool_search *search, const struct trial *trial)
{
    return pool_cost_per_hour(trial->variant->scenario, pool_of(search)->name);
}

/* Appends every `step`-th of the pool's templates, as it would be with this type. */
static void add_templates(const struct pool_search *search, const struct instance_type *type, size_t step,
                          node_specs *nodes)
{
    struct planner *planner = search->planner;
    const struct scenario *scenario = planner->base->scenario;
    struct warnings unused = {0};
    struct read_context in = {loader_catalog(planner->runner->loader), &unused, planner->err};
    struct arena arena = {0};
    const struct doc *own = doc_get(doc_at(planner->settings, "cluster.pools"), pool_of(search)->name);
    struct doc *setting = own ? doc_copy(&arena, own) : doc_new(&arena, DOC_MAP, planner->settings->where);
    doc_put(setting, "instanceType", doc_new_string(&arena, type->name, setting->where));
    struct type_list types = type_list_borrow(scenario->fleet->types);
    for (size_t i = 0; i < pool_of(search)->node_templates.count; i += step)
        vec_push(nodes,
                 pool_retype_node(&in, setting, scenario->objects, &types, pool_of(search)->node_templates.items[i]));
    vec_free(&types.used);
    arena_free(&arena);
    warnings_free(&unused);
}

/* The price is NaN if it is unknown, and the costs are infinite if the type lacks a resource that the pods need. */
static struct candidate bound_type(const struct pool_search *search, const struct instance_type *type)
{
    struct candidate candidate = {type, INFINITY};
    struct amounts largest = {0};
    node_specs nodes = {0};
    add_templates(search, type, pool_of(search)->zones.count, &nodes);
    FOR_EACH (node, nodes) {
        double price = (*node)->price_per_hour;
        candidate.price = price > 0 && !isnan(candidate.price) ? MIN(candidate.price, price) : NAN;
        struct amounts room = allocatable_beside_daemons(search->start->variant->scenario, *node);
        for (size_t i = 0; i < AMOUNT_KINDS; i++)
            largest.of[i] = MAX(largest.of[i], room.of[i]);
    }
    vec_free(&nodes);
    double mean_nodes = 0;
    for (size_t i = 0; i < AMOUNT_KINDS; i++) {
        if (search->demand.mean.of[i] < 1e-6)
            continue;
        mean_nodes = MAX(mean_nodes, search->demand.mean.of[i] / largest.of[i]);
        candidate.raw_nodes = MAX(candidate.raw_nodes, search->demand.peak.of[i] / largest.of[i]);
    }
    double fewest = (double)MAX(pool_of(search)->min_nodes, 1);
    candidate.raw_nodes = MAX(ceil(candidate.raw_nodes - 1e-9), fewest);
    candidate.lowest_cost = candidate.price * MAX(search->demand.is_strict ? ceil(mean_nodes - 1e-9) : 0, fewest);
    candidate.order = candidate.price * candidate.raw_nodes;
    return candidate;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    return left->order != right->order ? COMPARE(left->order, right->order)
                                       : strcmp(left->type->name, right->type->name);
}

/* Returns how many pods could run neither on these nodes of the pool nor in another pool. It frees `nodes`. */
static double count_homeless(const struct pool_search *search, node_specs nodes)
{
    const struct scenario *scenario = search->start->variant->scenario;
    FOR_EACH (pool, scenario->fleet->pools)
        if (pool->name != pool_of(search)->name)
            raw_list_nodes(scenario, pool, &nodes);
    double pods = demand_profile_beyond(scenario, nodes.items, nodes.count).mean.of[AMOUNT_PODS];
    vec_free(&nodes);
    return pods;
}

/* Whether some pod that the pool's own nodes could run would have nowhere to go. */
static bool strands_pods(const struct pool_search *search, const struct instance_type *type, double homeless_today)
{
    node_specs nodes = {0};
    add_templates(search, type, 1, &nodes);
    return count_homeless(search, nodes) > homeless_today + 1e-9;
}

/* Puts the trial in its place among the ranked ones. Of two that cost the same, the one with more nodes comes first,
 * as it loses less with each node. */
static void rank(struct pool_search *search, const struct trial *trial)
{
    size_t pool = search->choice->pool;
    for (size_t i = 0; trial && i < RANKED_TYPES; i++) {
        const struct trial *other = search->choice->ranked[i];
        double ratio = other ? cost_of(search, trial) / cost_of(search, other) : 0;
        if (ratio < 1 - 1e-9 || (ratio < 1 + 1e-9 && other && trial->sizes.of[pool] > other->sizes.of[pool])) {
            search->choice->ranked[i] = trial;
            trial = other;
        }
    }
}

/* Returns the cost below which a type earns a place. */
static double ceiling_of(const struct pool_search *search)
{
    const struct trial *const *ranked = search->choice->ranked;
    if (ranked[RANKED_TYPES - 1])
        return cost_of(search, ranked[RANKED_TYPES - 1]) * (1 - 1e-9);
    return ranked[0] ? MAX_COST_RATIO * cost_of(search, ranked[0]) : INFINITY;
}

static void try_type(struct pool_search *search, const struct candidate *candidate)
{
    double affordable = MIN(floor(ceiling_of(search) / candidate->price), NODE_LIMIT);
    struct line line = {search->planner, search->start->load, search->start->sizes, bit(search->choice->pool),
                        .max = (size_t)affordable};
    line.fixed.types[search->choice->pool] = candidate->type->name;
    search->choice->tried++;
    if (search->choice->ranked[RANKED_TYPES - 1] && !line_trial(&line, line.max)->is_enough)
        return;
    const struct trial *trial = line_search(&line, (size_t)MIN(candidate->raw_nodes * search->packing, affordable));
    if (search->planner->has_stopped)
        return;
    /* With a trace, a pod that is too large for every node would not count against the size. */
    if (!trial->is_met ||
        (search->choice->own && variant_mean(&trial->variant->measured, METRIC_PODS_UNPLACEABLE) >
                                    variant_mean(&search->start->variant->measured, METRIC_PODS_UNPLACEABLE))) {
        search->failure = trial->is_met ? search->failure : trial;
        return;
    }
    search->packing = (double)trial->sizes.of[search->choice->pool] / candidate->raw_nodes;
    rank(search, trial);
}

/* Whether the pool's own nodes fail for a cause that no type cures. Larger nodes can help only where the pool is at
 * its `max`, or a pod is too large, and a few types are enough to show the latter. */
static bool is_hopeless(const struct pool_search *search)
{
    enum { MAX_FAILURES = 4 };
    const struct trial *start = search->start;
    return !start->is_enough && !search->choice->ranked[0] &&
           start->sizes.of[search->choice->pool] < pool_of(search)->max_nodes &&
           (start->fatal || search->choice->tried == MAX_FAILURES);
}

static void search_pool(struct pool_search *search, const struct type_offer *offer)
{
    struct type_choice *choice = search->choice;
    const struct scenario *scenario = search->planner->base->scenario;
    instance_types types = type_offer_for_pool(offer, scenario, pool_of(search));
    VEC(struct candidate) candidates = {0};
    symbol own_type = pool_instance_type(scenario, pool_of(search));
    bool may_keep = offer->is_all;
    FOR_EACH (type, types) {
        struct candidate candidate = bound_type(search, *type);
        choice->unpriced += isnan(candidate.price) != 0;
        may_keep |= (*type)->name == own_type;
        if (isfinite(candidate.order) && ((*type)->name != own_type || !choice->own))
            vec_push(&candidates, candidate);
    }
    choice->types = types.count;
    /* Without a price for the present nodes, nothing shows that they are the cheapest. */
    if (choice->own && may_keep && cost_of(search, choice->own) >= 0)
        rank(search, choice->own);
    vec_sort(&candidates, compare_candidates);
    node_specs own_nodes = {0};
    double homeless_today = 0;
    if (search->start->is_enough) {
        vec_append(&own_nodes, pool_of(search)->node_templates);
        homeless_today = count_homeless(search, own_nodes);
    }
    FOR_EACH (candidate, candidates) {
        if (search->planner->has_stopped || is_hopeless(search))
            break;
        if (candidate->lowest_cost < ceiling_of(search) && !strands_pods(search, candidate->type, homeless_today))
            try_type(search, candidate);
    }
    vec_free(&candidates);
    vec_free(&types);
}

const struct trial *type_search(struct planner *planner, const struct type_offer *offer, const struct trial *start,
                                type_choices *choices)
{
    struct type_choice *made = arena_new(&planner->runner->arena, struct type_choice, planner->pools.count);
    *choices = (type_choices){made, 0};
    const struct trial *best = start;
    for (size_t pool = 0; pool < planner->pools.count && !planner->has_stopped; pool++) {
        /* A pool that is not needed at all is cheapest as it is. */
        if (best->is_enough ? !best->sizes.of[pool] : planner->pools.count > 1)
            continue;
        made[choices->count] = (struct type_choice){pool, best->is_met ? best : NULL};
        struct pool_search search = {planner, best, &made[choices->count++],
                                     raw_demand_on_pool(planner, best->variant->scenario, pool), .packing = 1};
        search_pool(&search, offer);
        best = search.choice->ranked[0]                      ? search.choice->ranked[0]
               : planner->pools.count == 1 && search.failure ? search.failure
                                                             : best;
    }
    return best;
}

static void put_option(const struct planner *planner, struct json *json, const char *key, size_t pool,
                       const struct trial *trial)
{
    json_begin_map(json, key);
    pool_put(json, trial->variant->scenario, planner->pools.items[pool]->name);
    json_bool(json, "keeps_nodes", !trial->sizes.types[pool]);
    json_string(json, "variant", trial->variant->name);
    json_end_map(json);
}

void type_choices_put(const struct planner *planner, struct json *json, type_choices choices)
{
    json_begin_list(json, "type_choices");
    FOR_EACH (choice, choices) {
        json_begin_map(json, NULL);
        json_string(json, "pool", planner->pools.items[choice->pool]->name);
        json_integer(json, "types", (int64_t)choice->types);
        json_integer(json, "types_without_price", (int64_t)choice->unpriced);
        json_integer(json, "types_simulated", (int64_t)choice->tried);
        json_begin_list(json, "ranked");
        for (size_t i = 0; i < RANKED_TYPES && choice->ranked[i]; i++)
            put_option(planner, json, NULL, choice->pool, choice->ranked[i]);
        json_end_list(json);
        if (choice->own)
            put_option(planner, json, "own_nodes", choice->pool, choice->own);
        json_end_map(json);
    }
    json_end_list(json);
}
