/* Prices a pool node by node, because its nodes may be of several types. */
#include "study/capacity/pool_costs.h"

#include <math.h>

#include "instances/instance_type.h"
#include "text/json_writer.h"

static const struct pool *pool_called(const struct scenario *scenario, symbol name)
{
    return map_get(&scenario->fleet->pools_by_name, (uintptr_t)name);
}

double pool_cost_per_hour(const struct scenario *scenario, symbol pool)
{
    const struct pool *own = pool_called(scenario, pool);
    double cost = own->traced_count
                      ? (double)own->traced_count * fleet_price_of(scenario->fleet, own->node_templates.items[0])
                      : 0;
    FOR_EACH (node, scenario->nodes)
        if (node_spec_pool(scenario->catalog, *node) == pool)
            cost += fleet_price_of(scenario->fleet, *node);
    return cost;
}

symbol pool_instance_type(const struct scenario *scenario, const struct pool *pool)
{
    symbol type = node_instance_type(scenario->catalog, pool->node_templates.items[0]);
    FOR_EACH (node, pool->node_templates)
        if (node_instance_type(scenario->catalog, *node) != type)
            return NULL;
    return type;
}

void pool_put(struct json *json, const struct scenario *scenario, symbol pool)
{
    const struct pool *own = pool_called(scenario, pool);
    json_number(json, "nodes", own->is_autoscaled ? NAN : (double)own->count);
    json_string(json, "instance_type", pool_instance_type(scenario, own));
    json_number(json, "cost_per_month",
                own->is_autoscaled ? NAN : HOURS_PER_MONTH * pool_cost_per_hour(scenario, pool));
}

void cluster_put(struct json *json, const struct variant *variant)
{
    json_number(json, "nodes", variant_mean(&variant->measured, METRIC_NODES_MEAN));
    json_number(json, "cost_per_month", HOURS_PER_MONTH * variant_mean(&variant->measured, METRIC_COST_PER_HOUR));
    json_number(json, "cpu_allocation_peak", variant_mean(&variant->measured, METRIC_CPU_ALLOCATION_PEAK));
    json_number(json, "memory_allocation_peak", variant_mean(&variant->measured, METRIC_MEMORY_ALLOCATION_PEAK));
    double cpu = 0, largest = 0;
    FOR_EACH (node, variant->scenario->nodes) {
        cpu += (double)node_spec_allocatable(*node, RESOURCE_CPU);
        largest = MAX(largest, (double)node_spec_allocatable(*node, RESOURCE_CPU));
    }
    json_number(json, "largest_node_share", largest / cpu);
    json_begin_map(json, "pools");
    FOR_EACH (pool, variant->scenario->fleet->pools) {
        json_begin_map(json, pool->name);
        pool_put(json, variant->scenario, pool->name);
        json_end_map(json);
    }
    json_end_map(json);
}
