/* Sorts the input's nodes into pools, and then adds or drops nodes until each pool has its count. */
#include "scenario/pools/pools.h"

#include <math.h>
#include <string.h>

#include "readers/pool_settings.h"
#include "readers/usual_node.h"
#include "scenario/pools/found_pool.h"
#include "scenario/pools/traced_scaling.h"
#include "text/field.h"

/* Only this many of a pool's commonest kinds of node are copied when it grows. Nodes of rarer kinds are still kept. */
enum { KINDS_COPIED = 16 };

struct fleet_builder {
    struct read_context *in;
    const struct objects *objects;
    struct fleet *fleet;
    struct fleet_request request;
    VEC(struct found_pool) found;
    struct map numbers; /* From the name of a pool to its index in `found`. */
    struct map loads;   /* From the name of a node to what its pods request. */
};

static struct found_pool *found_pool_called(struct fleet_builder *builder, symbol name)
{
    size_t number = map_number(&builder->numbers, (uintptr_t)name);
    if (number == builder->found.count)
        vec_push(&builder->found, (struct found_pool){name});
    return &builder->found.items[number];
}

static void add_found(struct fleet_builder *builder, const struct node_spec *spec, bool is_initial, bool is_traced)
{
    struct found_pool *pool = found_pool_called(builder, node_spec_pool(builder->in->catalog, spec));
    vec_push(&pool->nodes,
             (struct found_node){spec, is_initial, is_traced,
                                 (double)GPOINTER_TO_SIZE(map_get(&builder->loads, (uintptr_t)spec->name))});
}

/* `podsim convert` writes out the nodes that a pool's settings made. If the scenario describes that pool's nodes again,
 * they are made anew, and the written ones are skipped. */
static bool is_made_again(const struct node_spec *node, const struct doc *pools)
{
    return node->is_derived && pool_describes_nodes(doc_get(pools, node->pool));
}

static void find_nodes(struct fleet_builder *builder, const struct doc *pools, const struct loaded_workload *workload)
{
    FOR_EACH (pod, builder->objects->pods)
        map_put(&builder->loads, (uintptr_t)pod->node,
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(map_get(&builder->loads, (uintptr_t)pod->node)) +
                                 (size_t)pod->spec->requests.cpu.amount +
                                 (size_t)(pod->spec->requests.memory.amount >> 22)));
    struct map seen = {0};
    FOR_EACH (node, builder->objects->nodes) {
        if ((*node)->is_template || is_made_again(*node, pools))
            continue;
        add_found(builder, *node, true, false);
        map_put(&seen, (uintptr_t)(*node)->name, *node);
    }
    struct trace_cursor *cursor = trace_open(workload->workload.trace);
    for (const struct trace_event *event;
         (event = trace_next(cursor)) && !event->time_us && event->kind != TRACE_POD;) {
        if (event->kind != TRACE_NODE_JOIN || map_get(&seen, (uintptr_t)event->node->name))
            continue;
        add_found(builder, event->node, true, true);
        map_put(&seen, (uintptr_t)event->node->name, event->node);
    }
    trace_close(cursor);
    FOR_EACH (reference, workload->node_references)
        if (reference->joining && !map_get(&seen, (uintptr_t)reference->name))
            add_found(builder, reference->joining, false, true);
    map_free(&seen);
}

/* Returns a copy of the node for another zone. It changes every label that names the node's zone, because storage
 * drivers have zone labels of their own. */
static const struct node_spec *pattern_in_zone(const struct fleet_builder *builder, const struct node_spec *model,
                                               symbol zone)
{
    struct catalog *catalog = builder->in->catalog;
    struct node_spec *node_template = node_spec_create(catalog, model->name, model, model->where);
    node_spec_clear_state(&catalog->arena, node_template);
    FOR_EACH (label, model->labels)
        if (label->value == node_spec_zone(catalog, model) && strstr(label->key, "zone"))
            node_spec_set_label(catalog, node_template, label->key, zone);
    if (*zone && !*node_spec_zone(catalog, node_template))
        usual_node_set_zone(catalog, builder->objects, node_template, zone);
    else if (zone != node_spec_zone(catalog, node_template))
        node_spec_set_label(catalog, node_template, LABEL_ZONE, zone);
    node_template->pool = model->pool; /* The copy stays in the pool even if the pool label is the zone. */
    return node_template;
}

static void refuse_unknown_pool(struct fleet_builder *builder, const struct doc *setting)
{
    g_autoptr(GString) hint =
        g_string_new("give its instanceType, give its cpu and memory, or copy a node with like: NODE");
    size_t named = 0;
    FOR_EACH (found, builder->found)
        if (found->nodes.count)
            g_string_append_printf(hint, "%s%s", named++ ? ", " : "; or name one of the input's pools: ", found->name);
    error_at(builder->in->err, setting->where, hint->str, "the pool %s has no size", setting->key);
}

/* Lists the zones of a new pool that has no `zones`. If its labels or the node that it copies give it a zone, it stays
 * there. Otherwise it is spread over the cluster's zones. */
static void list_default_zones(const struct fleet_builder *builder, const struct node_spec *prototype,
                               symbol_array *zones)
{
    symbol own = node_spec_zone(builder->in->catalog, prototype);
    symbol_list given = read_symbols(builder->in, builder->request.zones);
    if (!*own && given.count)
        vec_append(zones, given);
    else if (!*own)
        usual_node_list_zones(builder->in->catalog, builder->objects, zones);
    if (!zones->count)
        vec_push(zones, own);
}

/* Makes the nodes that the pool copies when it grows: one for each kind of node and each zone. */
static void make_patterns(struct fleet_builder *builder, const struct found_pool *found, const struct doc *setting,
                          struct pool *pool)
{
    struct read_context *in = builder->in;
    const struct node_spec *prototype =
        found->nodes.count ? NULL : pool_read_prototype(in, setting, builder->objects, builder->request.types);
    if (!prototype)
        pool_refuse_sizes(in, setting);
    else if (setting && !doc_get(setting, "like") && !node_spec_allocatable(prototype, RESOURCE_CPU))
        refuse_unknown_pool(builder, setting);
    symbol_array zones = {0};
    symbol_list given = read_symbols(in, doc_get(setting, "zones"));
    if (given.count)
        vec_append(&zones, given);
    else if (prototype && doc_get(setting, "zones")) /* An empty list asks for none of the cluster's zones. */
        vec_push(&zones, node_spec_zone(in->catalog, prototype));
    else if (prototype)
        list_default_zones(builder, prototype, &zones);
    else
        vec_append(&zones, found->zones);
    node_specs node_templates = {0};
    for (size_t kind = 0; kind < CLAMP(found->kind_count, 1, KINDS_COPIED); kind++) {
        FOR_EACH (zone, zones) {
            const struct node_spec *model = prototype ? prototype : found_pool_model(found, kind, *zone);
            if (found->is_replaced)
                model = pool_retype_node(in, setting, builder->objects, builder->request.types, model);
            vec_push(&node_templates, pattern_in_zone(builder, model, *zone));
        }
    }
    arena_keep(&in->catalog->arena, &pool->zones, &zones);
    arena_keep(&in->catalog->arena, &pool->node_templates, &node_templates);
}

/* Adds nodes until the pool has its count. Each goes to the zone that has the fewest nodes. */
static void add_new_nodes(struct fleet_builder *builder, const struct found_pool *found, const struct pool *pool)
{
    size_t *sizes = g_new0(size_t, pool->zones.count);
    FOR_EACH (node, found->nodes)
        for (size_t zone = 0; zone < pool->zones.count; zone++)
            sizes[zone] += node->is_initial && !found->is_replaced && node->zone == pool->zones.items[zone];

    for (size_t i = found->is_replaced ? 0 : found->initial_count; i < pool->count; i++) {
        size_t zone = 0,
               kind = found->initial_count ? found->nodes.items[i % found->initial_count].kind % KINDS_COPIED : 0;
        for (size_t other = 1; other < pool->zones.count; other++)
            zone = sizes[other] < sizes[zone] ? other : zone;
        sizes[zone]++;
        const struct node_spec *node_template = pool->node_templates.items[kind * pool->zones.count + zone];
        vec_push(&builder->fleet->nodes,
                 node_spec_create(builder->in->catalog,
                                  pool_node_name(builder->in->catalog, pool->name, found->nodes.count, i, pool->count),
                                  node_template, node_template->where));
    }
    g_free(sizes);
}

/* Adds the input's nodes to the fleet. A resized pool keeps only the first `count`, and the others get a cutoff at time
 * zero. In any other pool, the nodes of a trace are left for the trace to join. */
static void keep_found_nodes(struct fleet_builder *builder, const struct found_pool *found, const struct pool *pool)
{
    static const int64_t from_the_start = 0;
    for (size_t i = 0; i < found->nodes.count; i++) {
        const struct found_node *node = &found->nodes.items[i];
        if (pool->is_resized && (!node->is_initial || found->is_replaced || i >= pool->count))
            map_put(&builder->fleet->cutoffs, (uintptr_t)node->spec->name, &from_the_start);
        else if (pool->is_resized || !node->is_traced)
            vec_push(&builder->fleet->nodes, node->spec);
    }
}

/* Prices by their labels those of the input's nodes that have no other price. */
static void price_found_nodes(struct fleet_builder *builder, const struct found_pool *found, const struct pool *pool)
{
    FOR_EACH (node, found->nodes) {
        if (found->is_replaced || !isnan(pool->price_per_hour) || !isnan(node->spec->price_per_hour))
            continue;
        double price = type_list_price(builder->in, builder->request.types, node->spec);
        if (isnan(price))
            continue;
        double *kept = arena_new(&builder->in->catalog->arena, double, 1);
        *kept = price;
        map_put(&builder->fleet->label_prices, fleet_price_key(node->spec), kept);
    }
}

static void warn_about_pool(struct read_context *in, const struct found_pool *found, const struct pool *pool)
{
    if (pool->is_declared && !pool->is_resized && !found->nodes.count)
        warnings_add(in->warnings, "the pool %s has no nodes; give it a count, or a max for the autoscaler",
                     pool->name);
    if (pool->is_resized && !pool->is_provisioned && !found->is_replaced && found->kind_count > 1)
        warnings_add(in->warnings,
                     "the pool %s has %zu kinds of node; %s. cluster.poolLabel groups nodes by a label of your choice",
                     pool->name, found->kind_count,
                     pool->is_autoscaled ? "the autoscaler adds the commonest"
                                         : "it keeps its mix as it grows or shrinks");
}

static bool has_control_plane(const struct catalog *catalog, const struct found_pool *found)
{
    FOR_EACH (node, found->nodes)
        for (const char *const *key = NAMES("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master");
             *key; key++)
            if (labels_get(node->spec->labels, catalog_find(catalog, *key)))
                return true;
    return false;
}

static struct pool make_pool(struct fleet_builder *builder, struct found_pool *found, const struct doc *setting)
{
    struct read_context *in = builder->in;
    found_pool_arrange(in->catalog, found);
    bool is_provisioned = symbols_contain(builder->request.provisioned, found->name) ||
                          (symbols_contain(builder->request.provisioned, catalog_intern(in->catalog, EVERY_POOL)) &&
                           !has_control_plane(in->catalog, found));
    struct pool pool =
        pool_read(in, found->name, setting, found->initial_count, builder->request.with_autoscaler && !is_provisioned);
    pool.is_provisioned = is_provisioned;
    pool.is_resized |= is_provisioned;
    found->is_replaced = found->nodes.count && doc_get(setting, "instanceType");
    pool.is_resized |= found->is_replaced;
    if (setting && pool.count + builder->fleet->nodes.count > NODE_LIMIT)
        error_at(in->err, setting->where, "use fewer, larger nodes", "the cluster is past the limit of %d nodes",
                 NODE_LIMIT);
    make_patterns(builder, found, setting, &pool);
    keep_found_nodes(builder, found, &pool);
    price_found_nodes(builder, found, &pool);
    FOR_EACH (node, found->nodes)
        pool.traced_count += node->is_initial && node->is_traced && !pool.is_resized;
    if (!failed(in->err))
        add_new_nodes(builder, found, &pool);
    warn_about_pool(in, found, &pool);
    builder->fleet->is_resized |= pool.is_resized && found->nodes.count;
    return pool;
}

void pools_read(struct read_context *in, struct fleet_request request, const struct objects *objects,
                const struct loaded_workload *workload, const struct need *need, struct fleet *fleet)
{
    struct fleet_builder builder = {in, objects, fleet, request};
    fleet->types = request.types;
    const struct doc *pools = pools_size_to_load(in, workload->own_pools ? workload->own_pools : request.pools, objects,
                                                 request.types, &workload->workload, need);
    DOC_EACH (setting, field_strict_map(pools, NULL, in->err))
        if (keys_open(pool_keys, setting, in->err).doc)
            found_pool_called(&builder, catalog_intern(in->catalog, setting->key));
    find_nodes(&builder, pools, workload);
    struct pool *made = arena_new(&in->catalog->arena, struct pool, builder.found.count);
    for (size_t i = 0; i < builder.found.count && !failed(in->err); i++) {
        made[i] = make_pool(&builder, &builder.found.items[i], doc_get(pools, builder.found.items[i].name));
        map_put(&fleet->pools_by_name, (uintptr_t)made[i].name, &made[i]);
        if (made[i].name == in->catalog->known.default_pool)
            map_put(&fleet->pools_by_name, (uintptr_t)in->catalog->known.empty, &made[i]);
    }
    type_list_note_prices(request.types, in->warnings);
    fleet->pools.items = made;
    fleet->pools.count = failed(in->err) ? 0 : builder.found.count;
    if (fleet->is_resized && workload->node_references.count && !failed(in->err))
        traced_scaling_drop(in, &workload->workload, fleet);
    FOR_EACH (found, builder.found)
        found_pool_free(found);
    vec_free(&builder.found);
    map_free(&builder.numbers);
    map_free(&builder.loads);
}

void pools_price_later_nodes(struct read_context *in, struct scenario *scenario)
{
    if (failed(in->err))
        return;
    struct type_list types = type_list_borrow(scenario->fleet->types);
    FOR_EACH (node, scenario->later_nodes)
        if (isnan(fleet_price_of(scenario->fleet, *node)))
            (*node)->price_per_hour = type_list_price(in, &types, *node);
    type_list_note_prices(&types, in->warnings);
    vec_free(&types.used);
}

void fleet_free(struct fleet *fleet)
{
    vec_free(&fleet->nodes);
    map_free(&fleet->pools_by_name);
    map_free(&fleet->cutoffs);
    map_free(&fleet->label_prices);
}
