/* Orders nodes for the pods that fit neither the existing nodes nor the upcoming ones, which are still booting.
 * Mirrors cluster-autoscaler/core/scaleup/orchestrator/orchestrator.go, ScaleUp and ScaleUpToNodeGroupMinSize. */
#include "modules/cluster_autoscaler/autoscaler.h"

/* Returns the pool's template for the wanted zone if it has one, or else for its zone with the fewest nodes. Returns
 * NULL if all its zones are lost. */
static const struct node_spec *template_near(struct world *world, const struct pool *pool, symbol wanted)
{
    const size_t *sizes = world_pool_size(world, pool).by_zone;
    size_t best = SIZE_MAX;
    for (size_t zone = 0; zone < pool->zones.count; zone++) {
        if (world_zone_is_lost(world, pool->zones.items[zone]))
            continue;
        if (pool->zones.items[zone] == wanted)
            return pool->node_templates.items[zone];
        best = best == SIZE_MAX || sizes[zone] < sizes[best] ? zone : best;
    }
    return best == SIZE_MAX ? NULL : pool->node_templates.items[best];
}

static void note_scale_up(struct cluster_autoscaler *autoscaler, const struct pool *pool, size_t size_before,
                          const char *cause)
{
    size_t size = world_pool_size(autoscaler->world, pool).nodes;
    if (size == size_before)
        return;
    world_log(autoscaler->world,
              (struct logged_event){&logged_scale_up, pool->name, (int64_t)size_before, (int64_t)size, cause});
    autoscaler_pause_scale_down(autoscaler, pool, autoscaler->rules->after_add_us);
}

/* Returns the smallest of the pools that have room, or NULL. Of equals it takes the one that began smaller. Mirrors
 * cluster-autoscaler/processors/nodegroupset/balancing_processor.go, BalanceScaleUpBetweenGroups. */
static const struct pool *smallest_pool(struct world *world, const pool_array *pools, const size_t *sizes_before)
{
    size_t best = SIZE_MAX, best_size = SIZE_MAX;
    for (size_t i = 0; i < pools->count; i++) {
        size_t size = world_pool_size(world, pools->items[i]).nodes;
        if (size < pools->items[i]->max_nodes &&
            (size < best_size || (size == best_size && sizes_before[i] < sizes_before[best]))) {
            best = i;
            best_size = size;
        }
    }
    return best == SIZE_MAX ? NULL : pools->items[best];
}

/* Orders as many of the option's nodes as the limits allow, and shares them among the similar pools. */
static void order_nodes(struct cluster_autoscaler *autoscaler, const struct scale_option *option,
                        const equivalence_groups *groups)
{
    struct world *world = autoscaler->world;
    pool_array pools = pools_to_balance(autoscaler, option->pool, groups);
    size_t room = MIN(room_in_node_total(autoscaler, NULL), room_in_resource_totals(autoscaler, option->pool, NULL));
    size_t *sizes_before = g_new(size_t, pools.count);
    for (size_t i = 0; i < pools.count; i++)
        sizes_before[i] = world_pool_size(world, pools.items[i]).nodes;
    VEC(const struct machine *) machines = {0};
    FOR_EACH (planned, option->node_templates) {
        const struct pool *pool = machines.count < room ? smallest_pool(world, &pools, sizes_before) : NULL;
        if (!pool)
            break;
        symbol zone = node_spec_zone(world_scenario(world)->catalog, *planned);
        vec_push(&machines,
                 world_order_node(world, pool, pool == option->pool ? *planned : template_near(world, pool, zone)));
    }
    FOR_EACH (helped, option->pods)
        helped->waiting->awaited = helped->node < machines.count ? machines.items[helped->node] : NULL;
    const struct pod *first = option->pods.items[0].waiting->pod;
    for (size_t i = 0; i < pools.count; i++)
        note_scale_up(autoscaler, pools.items[i], sizes_before[i],
                      FORMAT("%s/%s", first->spec->namespace, first->name));
    g_free(sizes_before);
    vec_free(&machines);
    vec_free(&pools);
}

/* Returns how many nodes the estimate for the pool may use. */
static size_t max_new_nodes(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                            const equivalence_groups *groups)
{
    pool_array pools = pools_to_balance(autoscaler, pool, groups);
    size_t room = 0, per_scale_up = (size_t)autoscaler->rules->max_per_scale_up;
    FOR_EACH (similar, pools)
        room += room_in_pool(autoscaler, *similar, NULL);
    vec_free(&pools);
    room = MIN(room, room_in_node_total(autoscaler, NULL));
    return per_scale_up ? MIN(room, per_scale_up) : room;
}

/* Makes an option for each pool, and orders the nodes of the best one. Returns whether there was any. */
static bool grow(struct cluster_autoscaler *autoscaler, const waiting_pods *pods)
{
    equivalence_groups groups = equivalence_groups_create(autoscaler, pods);
    scale_options options = {0};
    FOR_EACH (pool, world_scenario(autoscaler->world)->fleet->pools) {
        if (!pool_can_grow(autoscaler, pool, NULL))
            continue;
        struct scale_option option =
            estimate_option(autoscaler, pool, &groups, max_new_nodes(autoscaler, pool, &groups));
        if (option.pods.count)
            vec_push(&options, option);
    }
    const struct scale_option *chosen = expanders_choose(autoscaler, &options);
    if (chosen)
        order_nodes(autoscaler, chosen, &groups);
    else
        FOR_EACH (group, groups)
            warn_if_unheld(autoscaler, group->first->pod, false);
    scale_options_free(&options);
    equivalence_groups_free(&groups);
    return chosen;
}

static void warn_of_limit(struct cluster_autoscaler *autoscaler, const struct pool *pool)
{
    struct world *world = autoscaler->world;
    g_autoptr(GString) why = g_string_new(NULL);
    pool_can_grow(autoscaler, pool, why);
    size_t size = world_pool_size(world, pool).nodes;
    warnings_add_once(world_warnings(world), FORMAT("max of %s", pool->name), "at %g s pods wait while the pool %s %s",
                      to_seconds(world_now_us(world)), pool->name,
                      size >= pool->max_nodes ? FORMAT("is at its limit of %zu nodes", size)
                                              : FORMAT("cannot grow. %s", why->str));
}

/* Returns whether any pool can grow, and warns of those that cannot. */
static bool check_limits(struct cluster_autoscaler *autoscaler)
{
    bool can_grow = false;
    FOR_EACH (pool, world_scenario(autoscaler->world)->fleet->pools) {
        if (pool_can_grow(autoscaler, pool, NULL))
            can_grow = true;
        else if (pool->is_autoscaled && !autoscaler->booting.count)
            warn_of_limit(autoscaler, pool);
    }
    return can_grow;
}

bool scale_up(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    int64_t now_us = world_now_us(world);
    waiting_pods pods = waiting_list_unschedulable(autoscaler);
    bool can_grow = pods.count && check_limits(autoscaler), has_grown = false;
    /* If no pool can grow and no node has just joined, this would only repeat the scheduler's failed attempts. */
    if (can_grow || (pods.count && autoscaler->last_join_us == now_us))
        waiting_filter_out_schedulable(autoscaler, &pods);
    waiting_filter_out_young(autoscaler, &pods);
    if (pods.count && waiting_old_enough_us(&pods) > now_us && room_in_node_total(autoscaler, NULL)) {
        /* While the autoscaler waits for more pods, it removes no node either. */
        autoscaler->no_scale_down_until_us = MAX(autoscaler->no_scale_down_until_us, now_us + 1);
        autoscaler_wake(autoscaler, waiting_old_enough_us(&pods));
    } else if (pods.count && can_grow) {
        has_grown = grow(autoscaler, &pods);
    }
    FOR_EACH (lost, world_lost_zones(world))
        if (pods.count && lost->until_us > now_us && lost->until_us != TIME_NEVER)
            autoscaler_wake(autoscaler, lost->until_us);
    vec_free(&pods);
    return has_grown;
}

void scale_up_to_minimum(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    FOR_EACH (pool, world_scenario(world)->fleet->pools) {
        size_t size = world_pool_size(world, pool).nodes;
        while (world_pool_size(world, pool).nodes < pool->min_nodes && pool_can_grow(autoscaler, pool, NULL) &&
               template_near(world, pool, NULL))
            world_order_node(world, pool, template_near(world, pool, NULL));
        note_scale_up(autoscaler, pool, size, "below its min");
    }
}
