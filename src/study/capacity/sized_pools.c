/* Checks the pools that a question names, and prepares the settings for their trials. */
#include "study/capacity/sized_pools.h"

#include "scenario/settings.h"
#include "study/capacity/cron_peaks.h"

/* The search for a mix grows quickly with the number of pools. */
enum { MIXED_POOL_LIMIT = 8 };

typedef VEC(const struct pool *) pool_array;

/* Whether the scenario only fills in prices in a cluster whose other pools have theirs. That singles out no pool. */
static bool only_completes_prices(const struct fleet *fleet, const struct doc *settings)
{
    bool has_other_pools = false;
    FOR_EACH (pool, fleet->pools) {
        const struct doc *own = doc_get(doc_at(settings, "cluster.pools"), pool->name);
        if (own ? doc_count(own) != 1 || !doc_get(own, "pricePerHour")
                : isnan(fleet_price_of(fleet, pool->node_templates.items[0])))
            return false;
        has_other_pools |= !own;
    }
    return has_other_pools;
}

/* Returns the pools that are named or declared, which may be none. */
static pool_array named_pools(const struct fleet *fleet, const struct doc *settings, const struct doc *names,
                              struct error *err)
{
    bool takes_declared = !names && !only_completes_prices(fleet, settings);
    pool_array pools = {0};
    const char **known = g_new0(const char *, fleet->pools.count + 1);
    FOR_EACH (pool, fleet->pools) {
        known[pool - fleet->pools.items] = pool->name;
        bool is_named = takes_declared && pool->is_declared;
        DOC_EACH (name, names)
            is_named |= strcmp(name->text, pool->name) == 0;
        if (is_named)
            vec_push(&pools, pool);
    }
    DOC_EACH (name, names)
        if (!g_strv_contains(known, name->text))
            error_unknown(err, name->where, "pool", name->text, known);
    g_free(known);
    return pools;
}

/* The pool starts with the largest type, which is the likeliest to hold every pod. */
static void add_first_pool(struct planner *planner, const struct type_offer *offer)
{
    instance_types types = type_offer_for_pool(offer, planner->base->scenario, NULL);
    const struct instance_type *largest = NULL;
    FOR_EACH (type, types)
        largest = !largest || (*type)->nominal.memory_bytes > largest->nominal.memory_bytes ? *type : largest;
    vec_free(&types);
    if (!largest)
        return;
    struct arena *arena = &planner->runner->arena;
    struct where where = {"--types", 0};
    settings_put(arena, planner->settings, "cluster.pools.default.instanceType",
                 doc_new_string(arena, largest->name, where), planner->err);
    settings_put(arena, planner->settings, "cluster.pools.default.count", doc_new_scalar(arena, "0", where),
                 planner->err);
    planner_reload_base(planner);
}

bool sized_pools_choose(struct planner *planner, const struct doc *names, const struct type_offer *offer)
{
    if (planner->base->scenario->node_autoscaling.has_provisioner)
        return error_at(
            planner->err, (struct where){0},
            "'podsim run' shows the nodes that it settles on; to size fixed pools instead, add --set karpenter=false",
            "Karpenter decides the size of this cluster");
    if (!planner->base->scenario->fleet->pools.count)
        add_first_pool(planner, offer);
    struct arena *arena = &planner->runner->arena;
    const struct fleet *fleet = planner->base->scenario->fleet;
    pool_array pools = named_pools(fleet, planner->settings, names, planner->err);
    bool is_mix = pools.count > 1 && !offer->types.count;
    if (!pools.count)
        FOR_EACH (pool, fleet->pools)
            vec_push(&pools, pool);
    arena_keep(arena, &planner->pools, &pools);
    size_t limit = is_mix ? MIXED_POOL_LIMIT : SIZED_POOL_LIMIT;
    if (!planner->pools.count)
        error_at(planner->err, (struct where){0},
                 "give --types, or add one, as in --set 'cluster.pools.general={cpu: 16, memory: 64Gi}'",
                 "there is no pool to size");
    if (planner->pools.count > limit)
        error_at(planner->err, (struct where){0}, "name fewer with --pool", "the pools to %s are past the limit of %zu",
                 is_mix ? "mix" : "size", limit);
    if (failed(planner->err) || !planner_hold_cron_peaks(planner))
        return false;
    symbol_array sized = {0};
    FOR_EACH (item, planner->pools) {
        const struct pool *pool = *item;
        vec_push(&sized, pool->name);
        FOR_EACH (node, pool->node_templates)
            if (is_mix && !(fleet_price_of(fleet, *node) > 0))
                error_at(planner->err, (struct where){0},
                         FORMAT("set cluster.pools.%s.pricePerHour, or size one pool with --pool", pool->name),
                         "the cheapest mix needs a price for the pool %s", pool->name);
        if (pool->is_autoscaled)
            settings_put(arena, planner->settings, FORMAT("cluster.pools.%s.autoscaled", pool->name),
                         doc_new_scalar(arena, "false", planner->settings->where), planner->err);
    }
    arena_keep(arena, &planner->runner->run_pool.sized_pools, &sized);
    return is_mix;
}
