#include "scenario/pools/pools.h"

#include <string.h>

#include "readers/pool_settings.h"
#include "scenario/pools/found_pool.h"
#include "scenario/pools/traced_scaling.h"
#include "text/field.h"

/* Beyond these, a pool's rarer kinds of node are kept but not copied. */
enum { KINDS_COPIED = 16 };

struct pooling {
    struct read_context *in;
    const struct objects *objects;
    struct fleet *fleet;
    VEC(struct found_pool) found;
    struct map numbers, loads;
};

static struct found_pool *found_pool_called(struct pooling *pooling, symbol name)
{
    size_t number = map_number(&pooling->numbers, (uintptr_t)name);
    if (number == pooling->found.count)
        vec_push(&pooling->found, (struct found_pool){name});
    return &pooling->found.items[number];
}

static void add_found(struct pooling *pooling, const struct node_spec *spec, bool is_initial, bool is_traced)
{
    struct found_pool *pool = found_pool_called(pooling, node_spec_pool(pooling->in->catalog, spec));
    vec_push(&pool->nodes,
             (struct found_node){spec, is_initial, is_traced,
                                 (double)GPOINTER_TO_SIZE(map_get(&pooling->loads, (uintptr_t)spec->name))});
}

/* convert writes out the nodes that a pool's setting made. If the setting is given again, it makes them again. */
static bool is_made_again(const struct node_spec *node, const struct doc *pools)
{
    const struct doc *setting = doc_get(pools, node->pool);
    return node->is_derived && (doc_get(setting, "cpu") || doc_get(setting, "like"));
}

static void find_nodes(struct pooling *pooling, const struct doc *pools, const struct loaded_workload *workload)
{
    FOR_EACH (pod, pooling->objects->pods)
        map_put(&pooling->loads, (uintptr_t)pod->node,
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(map_get(&pooling->loads, (uintptr_t)pod->node)) +
                                 (size_t)pod->spec->requests.cpu.amount +
                                 (size_t)(pod->spec->requests.memory.amount >> 22)));
    struct map seen = {0};
    FOR_EACH (node, pooling->objects->nodes) {
        if ((*node)->is_template || is_made_again(*node, pools))
            continue;
        add_found(pooling, *node, true, false);
        map_put(&seen, (uintptr_t)(*node)->name, *node);
    }
    struct trace_cursor *cursor = trace_open(workload->workload.trace);
    for (const struct trace_event *event;
         (event = trace_next(cursor)) && !event->time_us && event->kind != TRACE_POD;) {
        if (event->kind != TRACE_NODE_JOIN || map_get(&seen, (uintptr_t)event->node->name))
            continue;
        add_found(pooling, event->node, true, true);
        map_put(&seen, (uintptr_t)event->node->name, event->node);
    }
    trace_close(cursor);
    FOR_EACH (reference, workload->node_references)
        if (reference->joining && !map_get(&seen, (uintptr_t)reference->name))
            add_found(pooling, reference->joining, false, true);
    map_free(&seen);
}

/* Storage drivers have labels of their own for the zone. */
static const struct node_spec *pattern_in_zone(struct catalog *catalog, const struct node_spec *model, symbol zone)
{
    struct node_spec *pattern = node_spec_create(catalog, model->name, model, model->where);
    node_spec_clear_state(&catalog->arena, pattern);
    FOR_EACH (label, model->labels)
        if (label->value == node_spec_zone(catalog, model) && strstr(label->key, "zone"))
            node_spec_set_label(catalog, pattern, label->key, zone);
    if (zone != node_spec_zone(catalog, pattern))
        node_spec_set_label(catalog, pattern, LABEL_ZONE, zone);
    pattern->pool = model->pool; /* Even if pools go by zone, a pool's new nodes are its own. */
    return pattern;
}

static void refuse_unknown_pool(struct pooling *pooling, const struct doc *setting)
{
    g_autoptr(GString) hint = g_string_new("give its cpu and memory, or copy a node with like: NODE");
    size_t named = 0;
    FOR_EACH (found, pooling->found)
        if (found->nodes.count)
            g_string_append_printf(hint, "%s%s", named++ ? ", " : "; or name one of the input's pools: ", found->name);
    error_at(pooling->in->err, setting->where, hint->str, "the pool %s has no size", setting->key);
}

static void make_patterns(struct pooling *pooling, const struct found_pool *found, const struct doc *setting,
                          struct pool *pool)
{
    struct read_context *in = pooling->in;
    const struct node_spec *prototype = found->nodes.count ? NULL : pool_read_prototype(in, setting, pooling->objects);
    if (!prototype)
        pool_refuse_sizes(in, setting);
    else if (setting && !doc_get(setting, "like") && !node_spec_allocatable(prototype, RESOURCE_CPU))
        refuse_unknown_pool(pooling, setting);
    symbol_array zones = {0};
    symbol_list given = read_symbols(in, doc_get(setting, "zones"));
    if (given.count)
        vec_append(&zones, given);
    else if (prototype)
        vec_push(&zones, node_spec_zone(in->catalog, prototype));
    else
        vec_append(&zones, found->zones);
    node_specs patterns = {0};
    for (size_t kind = 0; kind < CLAMP(found->kind_count, 1, KINDS_COPIED); kind++)
        FOR_EACH (zone, zones)
            vec_push(&patterns,
                     pattern_in_zone(in->catalog, prototype ? prototype : found_pool_model(found, kind, *zone), *zone));
    arena_keep(&in->catalog->arena, &pool->zones, &zones);
    arena_keep(&in->catalog->arena, &pool->patterns, &patterns);
}

/* Each goes to the zone that has the fewest. */
static void add_new_nodes(struct pooling *pooling, const struct found_pool *found, const struct pool *pool)
{
    size_t *sizes = g_new0(size_t, pool->zones.count);
    FOR_EACH (node, found->nodes)
        for (size_t zone = 0; zone < pool->zones.count; zone++)
            sizes[zone] += node->is_initial && node->zone == pool->zones.items[zone];

    for (size_t i = found->initial_count; i < pool->count; i++) {
        size_t zone = 0,
               kind = found->initial_count ? found->nodes.items[i % found->initial_count].kind % KINDS_COPIED : 0;
        for (size_t other = 1; other < pool->zones.count; other++)
            zone = sizes[other] < sizes[zone] ? other : zone;
        sizes[zone]++;
        const struct node_spec *pattern = pool->patterns.items[kind * pool->zones.count + zone];
        vec_push(&pooling->fleet->nodes,
                 node_spec_create(pooling->in->catalog,
                                  pool_node_name(pooling->in->catalog, pool->name, found->nodes.count, i, pool->count),
                                  pattern, pattern->where));
    }
    g_free(sizes);
}

static void keep_found_nodes(struct pooling *pooling, const struct found_pool *found, const struct pool *pool)
{
    static const int64_t from_the_start = 0;
    for (size_t i = 0; i < found->nodes.count; i++) {
        const struct found_node *node = &found->nodes.items[i];
        if (pool->is_resized && (!node->is_initial || i >= pool->count))
            map_put(&pooling->fleet->cutoffs, (uintptr_t)node->spec->name, &from_the_start);
        else if (pool->is_resized || !node->is_traced)
            vec_push(&pooling->fleet->nodes, node->spec);
    }
}

static void remark_on(struct read_context *in, const struct found_pool *found, const struct pool *pool)
{
    if (pool->is_declared && !pool->is_resized && !found->nodes.count)
        warnings_add(in->warnings, "the pool %s has no nodes; give it a count, or a max for the autoscaler",
                     pool->name);
    if (pool->is_resized && found->kind_count > 1)
        warnings_add(in->warnings,
                     "the pool %s has %zu kinds of node; %s. cluster.poolLabel groups nodes by a label of your choice",
                     pool->name, found->kind_count,
                     pool->is_autoscaled ? "the autoscaler adds the commonest"
                                         : "it keeps its mix as it grows or shrinks");
}

static struct pool make_pool(struct pooling *pooling, struct found_pool *found, const struct doc *setting,
                             bool with_autoscaler)
{
    struct read_context *in = pooling->in;
    found_pool_arrange(in->catalog, found);
    struct pool pool = pool_read(in, found->name, setting, found->initial_count, with_autoscaler);
    if (setting && pool.count + pooling->fleet->nodes.count > NODE_LIMIT)
        error_at(in->err, setting->where, "use fewer, larger nodes", "the cluster is past the limit of %d nodes",
                 NODE_LIMIT);
    make_patterns(pooling, found, setting, &pool);
    keep_found_nodes(pooling, found, &pool);
    FOR_EACH (node, found->nodes)
        pool.traced_count += node->is_initial && node->is_traced && !pool.is_resized;
    if (!failed(in->err))
        add_new_nodes(pooling, found, &pool);
    remark_on(in, found, &pool);
    pooling->fleet->is_resized |= pool.is_resized && found->nodes.count;
    return pool;
}

void pools_read(struct read_context *in, const struct doc *pools, bool with_autoscaler, const struct objects *objects,
                const struct loaded_workload *workload, const struct need *need, struct fleet *fleet)
{
    struct pooling pooling = {in, objects, fleet};
    pools =
        pools_size_to_load(in, workload->own_pools ? workload->own_pools : pools, objects, &workload->workload, need);
    DOC_EACH (setting, field_strict_map(pools, NULL, in->err))
        if (field_strict_map(setting, pool_keys, in->err))
            found_pool_called(&pooling, catalog_intern(in->catalog, setting->key));
    find_nodes(&pooling, pools, workload);
    struct pool *made = arena_new(&in->catalog->arena, struct pool, pooling.found.count);
    for (size_t i = 0; i < pooling.found.count && !failed(in->err); i++) {
        made[i] =
            make_pool(&pooling, &pooling.found.items[i], doc_get(pools, pooling.found.items[i].name), with_autoscaler);
        map_put(&fleet->pools_by_name, (uintptr_t)made[i].name, &made[i]);
        if (made[i].name == in->catalog->known.default_pool)
            map_put(&fleet->pools_by_name, (uintptr_t)in->catalog->known.empty, &made[i]);
    }
    fleet->pools.items = made;
    fleet->pools.count = failed(in->err) ? 0 : pooling.found.count;
    if (fleet->is_resized && workload->node_references.count && !failed(in->err))
        traced_scaling_drop(in, &workload->workload, fleet);
    FOR_EACH (found, pooling.found)
        found_pool_free(found);
    vec_free(&pooling.found);
    map_free(&pooling.numbers);
    map_free(&pooling.loads);
}

void fleet_free(struct fleet *fleet)
{
    vec_free(&fleet->nodes);
    map_free(&fleet->pools_by_name);
    map_free(&fleet->cutoffs);
}
