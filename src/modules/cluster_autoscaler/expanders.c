/* The expanders, which choose among the options for a scale-up. Mirrors the strategies under
 * cluster-autoscaler/expander, and their chaining in expander/factory/chain.go, BestOption. */

#include "modules/cluster_autoscaler/autoscaler.h"

#include <math.h>

/* Returns the share of the new nodes' CPU that would stay unused, plus that of their memory. */
static double waste_of(const struct scale_option *option)
{
    double millicpu = 0, bytes = 0, asked_millicpu = 0, asked_bytes = 0;
    FOR_EACH (node_template, option->node_templates) {
        millicpu += (double)(node_spec_allocatable(*node_template, RESOURCE_CPU) + (*node_template)->reserved_millicpu);
        bytes += (double)(node_spec_allocatable(*node_template, RESOURCE_MEMORY) + (*node_template)->reserved_bytes);
    }
    FOR_EACH (helped, option->pods) {
        asked_millicpu += (double)helped->waiting->pod->requests.cpu.amount;
        asked_bytes += (double)helped->waiting->pod->requests.memory.amount;
    }
    return (millicpu - asked_millicpu) / MAX(millicpu, 1) + (bytes - asked_bytes) / MAX(bytes, 1);
}

/* Rates an option by one expander. The lowest cost is best. */
static double cost_of(const struct cluster_autoscaler *autoscaler, enum expander expander,
                      const struct scale_option *option)
{
    const struct world *world = autoscaler->world;
    const struct scenario *scenario = world_scenario(world);
    switch (expander) {
    case EXPANDER_LEAST_WASTE:
        return waste_of(option);
    case EXPANDER_MOST_PODS:
        return -(double)option->pods.count;
    case EXPANDER_LEAST_NODES:
        return (double)option->node_templates.count;
    case EXPANDER_PRIORITY:
        return -(double)autoscaler->rules->priorities[pool_index(autoscaler, option->pool)];
    case EXPANDER_PRICE:
        return fleet_price_of(scenario->fleet, option->node_templates.items[0]) * (double)option->node_templates.count /
               (double)option->pods.count;
    default:
        return hash_fraction(hash_text(
            hash_mix(hash_text(world_seed(world), "expander"), (uint64_t)world_now_us(world)), option->pool->name));
    }
}

/* Returns -1 if the option is better than the other. Each expander breaks the ties of those before it. */
static int compare_options(const struct cluster_autoscaler *autoscaler, const struct scale_option *option,
                           const struct scale_option *other)
{
    FOR_EACH (expander, autoscaler->rules->expanders) {
        if (*expander == EXPANDER_RANDOM)
            break;
        double cost = cost_of(autoscaler, *expander, option), other_cost = cost_of(autoscaler, *expander, other);
        if (cost != other_cost)
            return COMPARE(cost, other_cost);
    }
    return 0;
}

bool expanders_tie(const struct cluster_autoscaler *autoscaler, const struct scale_option *option,
                   const struct scale_option *other)
{
    return compare_options(autoscaler, option, other) == 0;
}

static bool is_better(const struct cluster_autoscaler *autoscaler, const struct scale_option *option,
                      const struct scale_option *other)
{
    int order = compare_options(autoscaler, option, other);
    return order ? order < 0
                 : cost_of(autoscaler, EXPANDER_RANDOM, option) < cost_of(autoscaler, EXPANDER_RANDOM, other);
}

const struct scale_option *expanders_choose(const struct cluster_autoscaler *autoscaler, const scale_options *options)
{
    const struct scale_option *best = NULL;
    FOR_EACH (option, *options)
        best = !best || is_better(autoscaler, option, best) ? option : best;
    return best;
}
