/* LowNodeUtilization evicts pods from overutilized nodes while the underutilized nodes have room for them.
 * HighNodeUtilization empties the underutilized nodes while the others have room. Mirrors the descheduler's
 * pkg/framework/plugins/nodeutilization: each plugin's Balance, and evictPodsFromSourceNodes.
 *
 * In this file, `relieves` is true for LowNodeUtilization and false for HighNodeUtilization. */
#include <math.h>

#include "modules/descheduler/pass.h"

struct rated_node {
    const struct node *node;
    double *used;    /* By resource. */
    double sum;      /* Of `used` over all resources, for sorting. */
    size_t position; /* In the pass's random order, which breaks ties. */
    bool is_source, is_destination;
};

struct rating {
    struct pass *pass;
    struct utilization_bounds bounds; /* Deviation thresholds are turned into absolute ones. */
    uint64_t counted;                 /* A bit for each resource whose free amount is tracked. */
    VEC(struct rated_node) nodes;
    double available[RESOURCE_LIMIT]; /* What the destination nodes can still take. */
};

/* Upstream counts GPUs in whole cards, and every other resource in the unit that podsim uses. */
static double unit_of(size_t resource)
{
    return resource == RESOURCE_GPU ? MILLI : 1;
}

/* Returns the pod's request, or its real usage if the strategy reads metrics. */
static double use_of(const struct rating *rating, const struct pod_instance *instance, int resource)
{
    if (rating->bounds.is_measured && (resource == RESOURCE_CPU || resource == RESOURCE_MEMORY))
        return instance->conditions & CONDITION_SERVING
                   ? (double)world_pod_usage(rating->pass->world, instance, resource)
                   : 0;
    return (double)descheduler_request(instance_pod(instance), resource);
}

/* Divides first, as upstream does. The rounding decides about a node that is exactly at a threshold. */
static double percent_used(const struct rated_node *rated, size_t resource)
{
    int64_t allocatable = rated->node->allocatable[resource];
    return allocatable ? rated->used[resource] / (double)allocatable * 100 : 0;
}

static bool is_above(const struct rating *rating, const struct rated_node *rated, const double *percentages)
{
    FOR_EACH_BIT (resource, rating->bounds.resources)
        if (percent_used(rated, resource) > percentages[resource])
            return true;
    return false;
}

static void measure(struct rating *rating)
{
    FOR_EACH (node, rating->pass->nodes) {
        struct rated_node rated = {*node,
                                   arena_new(&rating->pass->arena, double,
                                             (size_t)world_scenario(rating->pass->world)->catalog->resource_count),
                                   .position = rating->nodes.count};
        FOR_EACH_BIT (resource, rating->counted) {
            FOR_EACH (placed, (*node)->pods)
                rated.used[resource] +=
                    instance_of(placed->pod)->node ? use_of(rating, instance_of(placed->pod), (int)resource) : 0;
            rated.sum += rated.used[resource] / unit_of(resource);
        }
        vec_push(&rating->nodes, rated);
    }
}

/* Turns deviations into absolute thresholds. A resource's mean is taken over the nodes that have the resource. */
static void center_on_means(struct rating *rating)
{
    FOR_EACH_BIT (resource, rating->bounds.resources) {
        double sum = 0, count = 0;
        FOR_EACH (rated, rating->nodes) {
            sum += percent_used(rated, resource);
            count += rated->node->allocatable[resource] > 0;
        }
        double mean = sum / MAX(count, 1);
        rating->bounds.low[resource] = CLAMP(mean - rating->bounds.low[resource], 0, 100);
        rating->bounds.high[resource] = CLAMP(mean + rating->bounds.high[resource], 0, 100);
    }
}

/* Returns how much of the resource the node should hold at most. That is its target, rounded down to whole units, or
 * all that it has if the resource has no target. */
static double target_amount(const struct rating *rating, const struct rated_node *rated, size_t resource, bool relieves)
{
    double allocatable = (double)rated->node->allocatable[resource], unit = unit_of(resource);
    if (!relieves || !(rating->bounds.resources & bit(resource)))
        return allocatable;
    return floor(rating->bounds.high[resource] * 0.01 * (allocatable / unit)) * unit;
}

static bool needs_relief(const struct rating *rating, const struct rated_node *rated)
{
    FOR_EACH_BIT (resource, rating->counted)
        if (rated->used[resource] > target_amount(rating, rated, resource, true))
            return true;
    return false;
}

/* Marks the source and destination nodes, and adds up what the destinations can take. Returns whether more than
 * numberOfNodes nodes are underutilized. */
static bool classify(struct rating *rating, bool relieves)
{
    int64_t underused = 0;
    FOR_EACH (rated, rating->nodes) {
        bool is_low = !is_above(rating, rated, rating->bounds.low), is_open = !rated->node->cordoned;
        rated->is_destination = is_open && is_low == relieves;
        rated->is_source = relieves ? !rated->is_destination && is_above(rating, rated, rating->bounds.high) : is_low;
        underused += relieves ? rated->is_destination : rated->is_source;
        FOR_EACH_BIT (resource, rated->is_destination ? rating->counted : 0)
            rating->available[resource] += target_amount(rating, rated, resource, relieves) - rated->used[resource];
    }
    return underused > rating->bounds.number_of_nodes;
}

static bool has_free_resources(const struct rating *rating)
{
    FOR_EACH_BIT (resource, rating->counted)
        if (rating->available[resource] <= 0)
            return false;
    return true;
}

/* The pod must tolerate the taints of some destination, and upstream also wants at least as many tolerations as taints.
 * With OnlyThresholdingResources, it must request a resource that has a threshold. With metrics, it must have some. */
static bool is_worth_moving(const struct rating *rating, const struct pod_instance *instance)
{
    if (rating->bounds.is_measured && !(instance->conditions & CONDITION_SERVING))
        return false;
    toleration_list tolerations = instance_pod(instance)->spec->tolerations;
    bool requests_resource = !rating->bounds.only_thresholding_resources;
    FOR_EACH_BIT (resource, rating->bounds.resources)
        requests_resource |= pod_request(instance_pod(instance), (int)resource).amount > 0;
    FOR_EACH (rated, rating->nodes)
        if (requests_resource && rated->is_destination && tolerations.count >= rated->node->taints.count &&
            !taints_untolerated(rated->node->taints, EFFECTS_ALL, tolerations))
            return true;
    return false;
}

static void evict_from_source(struct rating *rating, struct rated_node *rated, bool relieves)
{
    instance_array instances = pass_evictable(rating->pass, rated->node);
    pass_sort_by_priority(rating->pass, &instances);
    int64_t evicted = 0;
    FOR_EACH (instance, instances) {
        if (!has_free_resources(rating) || evicted == rating->bounds.max_per_node ||
            (relieves && !needs_relief(rating, rated)))
            break;
        double uses[RESOURCE_LIMIT] = {0};
        FOR_EACH_BIT (resource, rating->counted)
            uses[resource] = use_of(rating, *instance, (int)resource);
        if (!is_worth_moving(rating, *instance) || !pass_evict(rating->pass, *instance))
            continue;
        evicted++;
        FOR_EACH_BIT (resource, rating->counted) {
            rated->used[resource] -= uses[resource];
            rating->available[resource] -= uses[resource];
        }
    }
    vec_free(&instances);
}

static int compare_sums(const void *a, const void *b)
{
    const struct rated_node *left = a, *right = b;
    return left->sum != right->sum ? COMPARE(left->sum, right->sum) : COMPARE(left->position, right->position);
}

void evict_by_utilization(struct pass *pass)
{
    bool relieves = pass->strategy->kind == STRATEGY_LOW_UTILIZATION;
    struct rating rating = {pass, pass->strategy->utilization,
                            pass->strategy->utilization.resources | bit(RESOURCE_PODS) | bit(RESOURCE_CPU) |
                                bit(RESOURCE_MEMORY)};
    measure(&rating);
    if (rating.bounds.are_deviations)
        center_on_means(&rating);
    vec_sort(&rating.nodes, compare_sums);
    for (size_t i = 0, count = classify(&rating, relieves) ? rating.nodes.count : 0; i < count; i++) {
        struct rated_node *rated = &rating.nodes.items[relieves ? count - 1 - i : i];
        if (rated->is_source)
            evict_from_source(&rating, rated, relieves);
    }
    vec_free(&rating.nodes);
}
