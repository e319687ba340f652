/* Computes raw demand from the scenario's demand profile and the allocatable resources of its pools. */
#include "study/capacity/raw_demand.h"

#include <math.h>

#include "metrics/placeable.h"
#include "study/capacity/pool_costs.h"

static struct amounts capacity_of(const struct scenario *scenario, const struct pool *pool)
{
    struct amounts capacity = {0};
    FOR_EACH (node, scenario->nodes)
        if (node_spec_pool(scenario->catalog, *node) == pool->name)
            amounts_add(&capacity, allocatable_beside_daemons(scenario, *node), 1);
    /* Add the nodes that scenario->nodes lacks: those that the autoscaler may add, and those that the trace brings. */
    amounts_add(&capacity, allocatable_beside_daemons(scenario, pool->node_templates.items[0]),
                pool_is_elastic(pool) ? MAX((double)pool->max_nodes - (double)pool->count, 0)
                                      : (double)pool->traced_count);
    return capacity;
}

struct amounts raw_capacity(const struct planner *planner, const struct scenario *scenario)
{
    struct amounts capacity = {0};
    FOR_EACH (pool, scenario->fleet->pools)
        if (planner_pool_index(planner, pool->name) == planner->pools.count &&
            !scenario->node_autoscaling.has_provisioner)
            amounts_add(&capacity, capacity_of(scenario, pool), 1);
    return capacity;
}

void raw_list_nodes(const struct scenario *scenario, const struct pool *pool, node_specs *nodes)
{
    if (pool_is_elastic(pool) || pool->traced_count)
        vec_append(nodes, pool->node_templates);
    FOR_EACH (node, scenario->nodes)
        if (node_spec_pool(scenario->catalog, *node) == pool->name)
            vec_push(nodes, *node);
}

static void measure_pool(const struct scenario *scenario, const struct pool *pool, struct amounts *mean_node,
                         struct amounts *max_node)
{
    struct amounts sum = {0};
    double count = 0;
    *mean_node = *max_node = allocatable_beside_daemons(scenario, pool->node_templates.items[0]);
    FOR_EACH (node, scenario->nodes) {
        if (node_spec_pool(scenario->catalog, *node) != pool->name)
            continue;
        struct amounts allocatable = allocatable_beside_daemons(scenario, *node);
        amounts_add(&sum, allocatable, 1);
        count++;
        for (size_t i = 0; i < AMOUNT_KINDS; i++)
            max_node->of[i] = MAX(max_node->of[i], allocatable.of[i]);
    }
    for (size_t i = 0; count > 0 && i < AMOUNT_KINDS; i++)
        mean_node->of[i] = sum.of[i] / count;
}

/* Which of the pools that are not being sized lend their capacity to a bound. */
enum lenders { ALL_LEND, UNTAINTED_LEND, NONE_LENDS };

/* Returns the mean share of the pool that is left when each of these zones is lost in turn, or more. */
static double share_left(const struct pool *pool, symbol_list lost_zones)
{
    bool is_within = !pool_is_elastic(pool) && lost_zones.count;
    FOR_EACH (zone, pool->zones)
        is_within &= symbols_contain(lost_zones, *zone);
    return is_within ? 1 - 1 / (double)lost_zones.count : 1;
}

/* Returns the demand of the pods that can run only on the lenders and the pools being sized, less all that the lenders
 * can hold. Whoever the lenders are, the pools being sized have to hold that much. With `lost_zones`, that is what they
 * have to hold on average when each of those zones is lost in turn. */
static struct demand_profile demand_left(const struct planner *planner, const struct scenario *scenario,
                                         enum lenders lenders, symbol_list lost_zones)
{
    node_specs elsewhere = {0};
    struct amounts lent = {0};
    FOR_EACH (pool, scenario->fleet->pools) {
        if (planner_pool_index(planner, pool->name) < planner->pools.count)
            continue;
        if (lenders == ALL_LEND || (lenders == UNTAINTED_LEND && !pool->node_templates.items[0]->taints.count))
            amounts_add(&lent, capacity_of(scenario, pool), share_left(pool, lost_zones));
        else
            raw_list_nodes(scenario, pool, &elsewhere);
    }
    struct demand_profile profile =
        (lost_zones.count ? demand_profile_movable : demand_profile_beyond)(scenario, elsewhere.items, elsewhere.count);
    amounts_add(&profile.mean, lent, -1);
    amounts_add(&profile.peak, lent, -1);
    vec_free(&elsewhere);
    return profile;
}

/* Raises the demand to the highest that any choice of lenders shows. The lost zones are those of the first pool. */
static void raise_demand(const struct planner *planner, const struct scenario *scenario, symbol_list lost_zones,
                         struct raw_demand *demand)
{
    double share = lost_zones.count ? 1 - 1 / (double)lost_zones.count : 1;
    enum lenders last = planner->pools.count < scenario->fleet->pools.count ? NONE_LENDS : ALL_LEND;
    for (enum lenders lenders = ALL_LEND; lenders <= last; lenders++) {
        struct demand_profile left = demand_left(planner, scenario, lenders, lost_zones);
        for (size_t i = 0; i < AMOUNT_KINDS; i++) {
            demand->mean.of[i] = MAX(demand->mean.of[i], left.mean.of[i] / share);
            demand->peak.of[i] = MAX(demand->peak.of[i], left.peak.of[i] / share);
        }
    }
}

struct raw_demand raw_demand_on_pool(const struct planner *planner, const struct scenario *scenario, size_t pool)
{
    struct planner one = *planner;
    one.pools.items += pool;
    one.pools.count = 1;
    struct raw_demand demand = raw_demand_of(&one, scenario);
    symbol_list zones = one.pools.items[0]->zones;
    if (planner->plan.each_zone && zones.count > 1 && *zones.items[0] && scenario->resubmits)
        raise_demand(&one, scenario, zones, &demand);
    return demand;
}

struct raw_demand raw_demand_of(const struct planner *planner, const struct scenario *scenario)
{
    struct raw_demand demand = {0};
    raise_demand(planner, scenario, (symbol_list){0}, &demand);
    for (size_t i = 0; i < planner->pools.count; i++) {
        const struct pool *pool = map_get(&scenario->fleet->pools_by_name, (uintptr_t)planner->pools.items[i]->name);
        measure_pool(scenario, pool, &demand.mean_node[i], &demand.max_node[i]);
        demand.prices[i] = pool->count && pool->node_templates.count > pool->zones.count
                               ? pool_cost_per_hour(scenario, pool->name) / (double)pool->count
                               : fleet_price_of(scenario->fleet, pool->node_templates.items[0]);
    }
    FOR_EACH (requirement, planner->requirements)
        demand.is_strict |= requirement->metric == METRIC_PODS_NEVER_PLACED && requirement->is_upper &&
                            requirement->bound <= 0 && !scenario_window_end_us(scenario) &&
                            !load_is_scaled(&scenario->load) && !scenario->node_autoscaling.has_provisioner;
    return demand;
}

size_t raw_demand_nodes(const struct raw_demand *demand, struct amounts need, size_t pool, size_t *binding)
{
    double max = 0;
    for (size_t i = 0; i < AMOUNT_KINDS; i++) {
        double nodes = demand->mean_node[pool].of[i] > 0 ? need.of[i] / demand->mean_node[pool].of[i] : 0;
        if (binding && (nodes > max || !i))
            *binding = i;
        max = MAX(max, nodes);
    }
    return (size_t)ceil(MIN(max, NODE_LIMIT) - 1e-9);
}

double raw_demand_cost(const struct raw_demand *demand, size_t pools, struct sizes sizes, size_t *binding)
{
    double cost = 0, more = 0;
    for (size_t pool = 0; pool < pools; pool++)
        cost += (double)sizes.of[pool] * demand->prices[pool];
    for (size_t i = 0; i < AMOUNT_KINDS; i++) {
        double shortfall = demand->mean.of[i], cheapest = INFINITY;
        for (size_t pool = 0; pool < pools; pool++) {
            shortfall -= (double)sizes.of[pool] * demand->max_node[pool].of[i];
            cheapest = MIN(cheapest, demand->prices[pool] / demand->max_node[pool].of[i]);
        }
        double own = shortfall > 1e-9 * demand->mean.of[i] && shortfall > 0 ? shortfall * cheapest : 0;
        if (binding && (own > more || !i))
            *binding = i;
        more = MAX(more, own);
    }
    return cost + more;
}
