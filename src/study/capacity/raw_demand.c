/* Computes raw demand from the scenario's demand profile and the allocatable resources of its pools. */
#include "study/capacity/raw_demand.h"

#include "metrics/placeable.h"

#include <math.h>

struct amounts raw_capacity(const struct planner *planner, const struct scenario *scenario)
{
    struct amounts capacity = {0};
    FOR_EACH (node, scenario->nodes)
        if (planner_pool_index(planner, node_spec_pool(scenario->catalog, *node)) == planner->pools.count)
            amounts_add(&capacity, allocatable_beside_daemons(scenario, *node), 1);
    /* Add the nodes that scenario->nodes lacks: those that the autoscaler may add, and those that the trace brings. */
    FOR_EACH (pool, scenario->fleet->pools)
        if (planner_pool_index(planner, pool->name) == planner->pools.count)
            amounts_add(&capacity, allocatable_beside_daemons(scenario, pool->node_templates.items[0]),
                        pool->is_autoscaled ? MAX((double)pool->max_nodes - (double)pool->count, 0)
                                            : (double)pool->traced_count);
    return capacity;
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

/* Raises the demand to at least that of the pods that cannot run in the other pools, since free capacity there is of
 * no use to them. */
static void raise_to_exclusive_demand(const struct planner *planner, const struct scenario *scenario,
                                      struct raw_demand *demand)
{
    VEC(const struct node_spec *) others = {0};
    FOR_EACH (pool, scenario->fleet->pools)
        if (planner_pool_index(planner, pool->name) == planner->pools.count && (pool->count || pool->is_autoscaled))
            vec_append(&others, pool->node_templates);
    struct demand_profile exclusive =
        others.count ? demand_profile_beyond(scenario, others.items, others.count) : (struct demand_profile){0};
    for (size_t i = 0; i < AMOUNT_KINDS; i++) {
        /* A pool's patterns do not show every label that a pod may select, so a demand raised here is only an
         * estimate. */
        demand->is_strict &= exclusive.mean.of[i] <= MAX(demand->mean.of[i], 0);
        demand->mean.of[i] = MAX(demand->mean.of[i], exclusive.mean.of[i]);
        demand->peak.of[i] = MAX(demand->peak.of[i], exclusive.peak.of[i]);
    }
    vec_free(&others);
}

struct raw_demand raw_demand_of(const struct planner *planner, const struct scenario *scenario)
{
    struct demand_profile profile = demand_profile_of(scenario, true);
    struct raw_demand demand = {profile.mean, profile.peak};
    struct amounts others = raw_capacity(planner, scenario);
    amounts_add(&demand.mean, others, -1);
    amounts_add(&demand.peak, others, -1);
    for (size_t i = 0; i < planner->pools.count; i++) {
        measure_pool(scenario, planner->pools.items[i], &demand.mean_node[i], &demand.max_node[i]);
        demand.prices[i] =
            fleet_price_of(planner->base->scenario->fleet, planner->pools.items[i]->node_templates.items[0]);
    }
    FOR_EACH (requirement, planner->requirements)
        demand.is_strict |= requirement->metric == METRIC_PODS_NEVER_PLACED && requirement->is_upper &&
                            requirement->bound <= 0 && !scenario_window_end_us(scenario) &&
                            !load_is_scaled(&scenario->load);
    raise_to_exclusive_demand(planner, scenario, &demand);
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
