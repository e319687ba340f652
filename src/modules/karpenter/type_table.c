/* Makes a node of each instance type in the catalog, and indexes them. */
#include "modules/karpenter/type_table.h"

#include "instances/cloud.h"
#include "readers/pool_settings.h"
#include "readers/usual_node.h"

struct footprint footprint_of_pod(const struct pod *pod)
{
    struct footprint footprint = {.of[RESOURCE_PODS] = 1};
    for (int i = RESOURCE_CPU; i < FOOTPRINT_RESOURCES; i++)
        footprint.of[i] = pod_request(pod, i).amount;
    return footprint;
}

struct footprint footprint_of_node(const struct node_spec *node)
{
    struct footprint footprint = {.of[RESOURCE_CPU] = node->reserved_millicpu,
                                  .of[RESOURCE_MEMORY] = node->reserved_bytes};
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
        footprint.of[i] += node_spec_allocatable(node, i);
    return footprint;
}

struct valued_type {
    double value;
    size_t number;
};

static int compare_values(const void *a, const void *b)
{
    return COMPARE(((const struct valued_type *)a)->value, ((const struct valued_type *)b)->value);
}

/* Indexes a resource or, if that is RESOURCE_UNTRACKED, a price. An offering that does not exist is infinitely dear. */
static struct type_index make_index(struct arena *arena, const struct type_table *table, int resource, int kind)
{
    VEC(struct valued_type) order = {0};
    FOR_EACH (type, table->types) {
        double value = resource >= 0 ? (double)node_spec_allocatable(type->node, resource) : type->prices[kind];
        vec_push(&order, (struct valued_type){isnan(value) ? INFINITY : value, order.count});
    }
    vec_sort(&order, compare_values);
    double *values = arena_new(arena, double, order.count);
    uint64_t *sets = arena_new(arena, uint64_t, (order.count + 1) * table->words);
    for (size_t i = order.count; i--;) {
        values[i] = order.items[i].value;
        memcpy(sets + i * table->words, sets + (i + 1) * table->words, table->words * sizeof *sets);
        bits_assign(sets + i * table->words, order.items[i].number, true);
    }
    vec_free(&order);
    return (struct type_index){values, sets};
}

static const uint64_t *at_least(const struct type_table *table, const struct type_index *index, double value)
{
    size_t low = 0;
    for (size_t left = index->values[0] < value ? table->types.count : 0; left;) {
        size_t half = left / 2;
        bool is_below = index->values[low + half] < value;
        low += is_below ? half + 1 : 0;
        left = is_below ? left - half - 1 : half;
    }
    return index->sets + low * table->words;
}

bool types_keep_holding(const struct type_table *table, uint64_t *types, const struct footprint *requests)
{
    uint64_t any = 0;
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++) {
        if (i && !requests->of[i])
            continue;
        const uint64_t *large_enough = at_least(table, &table->allocatable[i], (double)requests->of[i]);
        any = 0;
        for (size_t word = 0; word < table->words; word++)
            any |= types[word] &= large_enough[word];
    }
    return any;
}

/* The margin keeps rounding from making one node cheaper than two of half its price. */
const uint64_t *types_costing_at_least(const struct type_table *table, enum capacity_type kind, double price)
{
    return at_least(table, &table->prices[kind], price * (1 - 1e-9));
}

const struct offered_type *type_table_find(const struct type_table *table, symbol name)
{
    FOR_EACH (type, table->types)
        if (type->node->name == name)
            return type;
    return NULL;
}

/* Returns a bare node with the disk and the pod limit of the cluster's own. It names the type of one of those, which
 * shows whether the cluster sets its own limit. */
static const struct node_spec *make_model(const struct module_loading *loading, struct node_class class)
{
    struct catalog *catalog = loading->in->catalog;
    const struct objects *objects = loading->scenario->objects;
    struct node_spec *model = node_spec_create(catalog, "model", NULL, (struct where){0});
    int64_t pods = usual_node_amount(objects, RESOURCE_PODS);
    node_spec_set_allocatable(catalog, model, RESOURCE_PODS, pods ? pods : DEFAULT_POD_SLOTS);
    node_spec_set_allocatable(catalog, model, RESOURCE_EPHEMERAL_STORAGE,
                              class.storage_bytes ? class.storage_bytes
                                                  : usual_node_amount(objects, RESOURCE_EPHEMERAL_STORAGE));
    FOR_EACH (node, objects->nodes)
        if (node_spec_allocatable(*node, RESOURCE_PODS) == pods && node_instance_type(catalog, *node) &&
            !node_instance_type(catalog, model))
            node_spec_set_label(catalog, model, LABEL_INSTANCE_TYPE, node_instance_type(catalog, *node));
    return model;
}

static struct offered_type make_type(const struct module_loading *loading, const struct node_spec *model,
                                     struct node_class class, const struct instance_type *type)
{
    struct arena arena = {0};
    struct warnings unheard = {0};
    struct type_list list = type_list_borrow(loading->scenario->fleet->types);
    struct doc *setting = doc_new(&arena, DOC_MAP, model->where);
    doc_put(setting, "instanceType", doc_new_string(&arena, type->name, model->where));
    if (class.max_pods)
        doc_put(setting, "pods", doc_new_scalar(&arena, FORMAT("%" G_GINT64_FORMAT, class.max_pods), model->where));
    struct node_spec *node = pool_retype_node(&(struct read_context){loading->in->catalog, &unheard, loading->in->err},
                                              setting, loading->scenario->objects, &list, model);
    node->name = type->name;
    vec_free(&list.used);
    warnings_free(&unheard);
    arena_free(&arena);
    return (struct offered_type){node, footprint_of_node(node), {type->spot.per_hour, type->on_demand.per_hour}};
}

static void add_types(const struct module_loading *loading, struct node_class class, struct type_table *table)
{
    struct catalog *catalog = loading->in->catalog;
    const struct type_list *list = loading->scenario->fleet->types;
    const struct node_spec *model = make_model(loading, class);
    symbol_array names = {0}, keys = {0};
    type_list_offer(catalog, list, class.cloud, &loading->scenario->objects->nodes, &names);
    VEC(struct offered_type) types = {0};
    table->lacks_spot_prices = true;
    FOR_EACH (name, names) {
        struct instance_type type;
        type_list_find(list, *name, &type);
        vec_push(&types, make_type(loading, model, class, &type));
        table->has_list_prices |= type.on_demand.listed_by != NULL;
        table->lacks_spot_prices &= isnan(type.spot.per_hour) && type.on_demand.listed_by;
        for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
            table->largest.of[i] = MAX(table->largest.of[i], vec_last(&types).capacity.of[i]);
        FOR_EACH (label, vec_last(&types).node->labels)
            symbols_add(&keys, label->key);
    }
    FOR_EACH (type, types)
        type->prices[CAPACITY_SPOT] = type->prices[table->lacks_spot_prices ? CAPACITY_ON_DEMAND : CAPACITY_SPOT];
    vec_free(&names);
    arena_keep(&catalog->arena, &table->types, &types);
    arena_keep(&catalog->arena, &table->keys, &keys);
}

const struct type_table *type_table_load(const struct module_loading *loading, struct node_class class)
{
    struct catalog *catalog = loading->in->catalog;
    const struct scenario *scenario = loading->scenario;
    class.cloud = scenario->fleet->types->only_cloud ? scenario->fleet->types->only_cloud : class.cloud;
    FOR_EACH (node, scenario->nodes)
        if (!class.cloud && node_instance_type(catalog, *node))
            class.cloud = cloud_of_type(node_instance_type(catalog, *node));
    uint64_t key = XXH3_64bits_withSeed(&class, sizeof class, hash_address(0, scenario->fleet));
    struct type_table *table = map_get(&catalog->derived, key);
    if (table)
        return table;
    table = arena_new(&catalog->arena, struct type_table, 1);
    table->cloud = class.cloud;
    add_types(loading, class, table);
    if (!table->types.count)
        error_at(loading->in->err, (struct where){0}, "give --catalog aws, gcp, azure or a CSV file",
                 "it is not clear which instance types Karpenter can launch");
    if (table->types.count > TYPE_LIMIT)
        error_at(loading->in->err, (struct where){0}, "leave out of the catalog those that no NodePool allows",
                 "Karpenter's instance types are past the limit of %d", TYPE_LIMIT);
    if (failed(loading->in->err))
        return NULL;
    table->words = bits_words(table->types.count);
    for (int i = 0; i < FOOTPRINT_RESOURCES; i++)
        table->allocatable[i] = make_index(&catalog->arena, table, i, 0);
    for (int i = 0; i < CAPACITY_TYPES; i++)
        table->prices[i] = make_index(&catalog->arena, table, RESOURCE_UNTRACKED, i);
    map_put(&catalog->derived, key, table);
    return table;
}
