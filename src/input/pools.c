#include "input/pools.h"

#include "model/quantity.h"

static const struct node_spec *find_model(struct reading *in, const struct doc *like, const struct objects *objects)
{
    if (!like)
        return NULL;
    g_autofree const char **names = g_new0(const char *, objects->nodes.count + 1);
    for (size_t i = 0; i < objects->nodes.count; i++)
        names[i] = objects->nodes.items[i]->name;
    int index = field_choice(like, -1, names, in->err);
    return index < 0 ? NULL : objects->nodes.items[index];
}

/* What all of the pool's nodes have in common. */
static const struct node_spec *read_prototype(struct reading *in, const struct doc *pool, const struct objects *objects)
{
    static const struct {
        const char *key;
        int resource;
    } sizes[] = {{"cpu", RESOURCE_CPU}, {"memory", RESOURCE_MEMORY}, {"gpu", RESOURCE_GPU}, {"pods", RESOURCE_PODS}};
    const struct node_spec *model = find_model(in, doc_get(pool, "like"), objects);
    struct node_spec *node = node_spec_create(in->catalog, pool->key, model, pool->where);
    node->pool = node->name;
    node->cordoned = false;
    node->price_per_hour = field_number(doc_get(pool, "pricePerHour"), node->price_per_hour, 0, 1e12, in->err);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        node_spec_set_allocatable(in->catalog, node, sizes[i].resource,
                                  quantity_field(doc_get(pool, sizes[i].key), sizes[i].resource,
                                                 node_spec_allocatable(node, sizes[i].resource), in->err));
    node_spec_read_allocatable(in, node, doc_get(pool, "resources"));
    if (!model && !node_spec_allocatable(node, RESOURCE_CPU))
        error_at(in->err, pool->where, "give its cpu and memory, or copy a node with like: NODE",
                 "the pool %s has no size", pool->key);
    node_spec_check_sizes(in, node);
    node_spec_set_label(in->catalog, node, LABEL_POOL, pool->key);
    node_spec_set_label(in->catalog, node, LABEL_GPU_MODEL, field_text(doc_get(pool, "gpuModel"), "", in->err));
    label_set labels = labels_read(in, doc_get(pool, "labels"));
    FOR_EACH (label, labels)
        node->labels = labels_with(&in->catalog->arena, node->labels, label->key, label->value);
    if (doc_get(pool, "taints"))
        node->taints = taints_read(in, doc_get(pool, "taints"));
    return node;
}

static void read_pool(struct reading *in, const struct doc *pool, struct scenario *scenario)
{
    int64_t count = field_integer(field_required(pool, "count", in->err), 0, 0, INT32_MAX, in->err);
    if (count + (int64_t)scenario->nodes.count > NODE_LIMIT)
        error_at(in->err, doc_get(pool, "count")->where, "use fewer, larger nodes",
                 "the cluster is past the limit of %d nodes", NODE_LIMIT);
    const struct node_spec *prototype = read_prototype(in, pool, scenario->objects);
    symbol_list zones = read_symbols(in, doc_get(pool, "zones"));
    /* Names sort by number, and stay the same when the pool is resized within their width. */
    int width = MAX(4, (int)strlen(FORMAT("%d", (int)count)));
    for (int i = 0; i < count && !failed(in->err); i++) {
        struct node_spec *node =
            node_spec_create(in->catalog, FORMAT("%s-%0*d", pool->key, width, i + 1), prototype, pool->where);
        if (zones.count)
            node_spec_set_label(in->catalog, node, LABEL_ZONE, zones.items[(size_t)i % zones.count]);
        if (zones.count && labels_get(node->labels, in->catalog->known.beta_zone))
            node_spec_set_label(in->catalog, node, in->catalog->known.beta_zone, zones.items[(size_t)i % zones.count]);
        vec_push(&scenario->nodes, node);
    }
}

void pools_read(struct reading *in, const struct doc *pools, struct scenario *scenario)
{
    DOC_EACH (pool, field_strict_map(pools, NULL, in->err))
        if (field_strict_map(pool,
                             NAMES("count", "cpu", "memory", "gpu", "gpuModel", "pods", "resources", "zones", "labels",
                                   "taints", "pricePerHour", "like"),
                             in->err))
            read_pool(in, pool, scenario);
}
