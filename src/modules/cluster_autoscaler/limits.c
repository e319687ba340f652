/* The limits on the size of a pool and of the cluster, and the health that scaling needs. Mirrors
 * cluster-autoscaler/clusterstate/clusterstate.go, IsClusterHealthy and IsNodeGroupHealthy, and the packages `resource`
 * under core/scaleup and core/scaledown. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include <inttypes.h>

#define GIBIBYTE ((int64_t)1 << 30)

/* Whether too many of the pool's nodes are not Ready, or of the cluster's if `pool` is NULL. */
static bool has_too_many_unready(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why)
{
    const struct autoscaler_settings *rules = autoscaler->rules;
    if (world_failed_nodes(autoscaler->world) <= (size_t)rules->ok_unready)
        return false;
    int64_t unready = 0, nodes = 0;
    FOR_EACH (machine, world_machines(autoscaler->world)) {
        bool counts = (*machine)->exists && (!pool || (*machine)->pool == pool);
        nodes += counts;
        unready += counts && (*machine)->unreachable_effects;
    }
    return unready > rules->ok_unready && 100 * (double)unready > rules->max_unready_percent * (double)nodes &&
           because(why,
                   "%s is unhealthy: %" PRId64 " of its %" PRId64 " nodes are not Ready, which is more than both "
                   "okTotalUnreadyCount and maxTotalUnreadyPercentage allow.",
                   pool ? FORMAT("The pool %s", pool->name) : "The cluster", unready, nodes);
}

bool cluster_is_unhealthy(const struct cluster_autoscaler *autoscaler, GString *why)
{
    if (has_too_many_unready(autoscaler, NULL, why))
        return true;
    if (autoscaler->rules->scales_from_zero)
        return false;
    FOR_EACH (machine, world_machines(autoscaler->world))
        if ((*machine)->exists && !(*machine)->unreachable_effects && !(*machine)->node->cordoned)
            return false;
    return because(why, "The cluster has no Ready node, and scaleUpFromZero is false.");
}

size_t room_in_pool(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why)
{
    if (!pool->is_autoscaled || has_too_many_unready(autoscaler, pool, why))
        return 0;
    size_t size = world_pool_size(autoscaler->world, pool).nodes;
    if (size < pool->max_nodes)
        return pool->max_nodes - size;
    because(why, "The pool %s is at its max of %zu.", pool->name, pool->max_nodes);
    return 0;
}

/* As upstream, cordoned nodes and those that are not Ready do not count towards maxNodesTotal. */
size_t room_in_node_total(const struct cluster_autoscaler *autoscaler, GString *why)
{
    size_t limit = (size_t)autoscaler->rules->max_nodes, nodes = world_paid_nodes(autoscaler->world);
    if (limit < NODE_LIMIT)
        FOR_EACH (machine, world_machines(autoscaler->world))
            nodes -= (*machine)->exists && ((*machine)->unreachable_effects || (*machine)->node->cordoned);
    if (nodes < limit)
        return limit - nodes;
    because(why, "The cluster is at its maxNodesTotal of %zu.", limit);
    return 0;
}

/* Returns the node's capacity of CPU, in whole cores, or of memory, in bytes. */
static int64_t capacity_of(const struct node_spec *node, int resource)
{
    int64_t allocatable = node_spec_allocatable(node, resource);
    return resource == RESOURCE_CPU ? (allocatable + node->reserved_millicpu + MILLI - 1) / MILLI
                                    : allocatable + node->reserved_bytes;
}

/* One of coresTotal and memoryTotal. */
struct total {
    const char *key;
    int resource;
    int64_t unit; /* Of the range, in that of capacity_of. */
    struct total_range range;
};

enum { TOTALS = 2 };

static struct total total_at(const struct autoscaler_settings *rules, int index)
{
    return index ? (struct total){"memoryTotal", RESOURCE_MEMORY, GIBIBYTE, rules->memory_total}
                 : (struct total){"coresTotal", RESOURCE_CPU, 1, rules->cores_total};
}

size_t room_in_resource_totals(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why)
{
    int64_t room = NODE_LIMIT;
    for (int i = 0; i < TOTALS && room; i++) {
        struct total total = total_at(autoscaler->rules, i);
        if (!total.range.max)
            continue;
        int64_t left = total.range.max * total.unit, each = capacity_of(pool->node_templates.items[0], total.resource);
        FOR_EACH (machine, world_machines(autoscaler->world))
            if ((*machine)->exists || (*machine)->is_booting)
                left -= capacity_of((*machine)->node->spec, total.resource);
        room = each ? MIN(room, MAX(left, 0) / each) : room;
        if (!room)
            because(why, "One more node of the pool %s would take the cluster past its %s of %" PRId64 ".", pool->name,
                    total.key, total.range.max);
    }
    return (size_t)room;
}

bool pool_can_grow(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why)
{
    return room_in_pool(autoscaler, pool, why) && room_in_node_total(autoscaler, why) &&
           room_in_resource_totals(autoscaler, pool, why);
}

bool pool_is_at_minimum(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why)
{
    size_t nodes = world_pool_size(autoscaler->world, pool).nodes;
    FOR_EACH (tracked, autoscaler->leaving)
        nodes -= (*tracked)->machine->pool == pool;
    return nodes <= pool->min_nodes && because(why, "The pool %s is %s its min of %zu.", pool->name,
                                               nodes < pool->min_nodes ? "below" : "at", pool->min_nodes);
}

bool totals_need_node(const struct cluster_autoscaler *autoscaler, const struct machine *machine, GString *why)
{
    for (int i = 0; i < TOTALS; i++) {
        struct total total = total_at(autoscaler->rules, i);
        if (!total.range.min)
            continue;
        int64_t rest = 0;
        FOR_EACH (other, autoscaler->tracked_nodes)
            if ((*other)->machine->exists && (*other)->removal == STAYING && (*other)->machine != machine)
                rest += capacity_of((*other)->machine->node->spec, total.resource);
        if (rest < total.range.min * total.unit)
            return because(why, "Without it the cluster would be below the minimum of %s, which is %" PRId64 ".",
                           total.key, total.range.min);
    }
    return false;
}
