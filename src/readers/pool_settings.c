/* The keys of a pool, and the reading of its size limits, its costs and the node that it is made of. */
#include "readers/pool_settings.h"

#include <math.h>

#include "model/quantity.h"
#include "readers/usual_node.h"

/* The keys that describe the nodes of a new pool. */
static const struct key node_keys[] = {
    {"instanceType", KEY_TEXT, NULL,
     "an [instance type](instance-types.md), which gives the size, labels and price. The other keys override it"},
    {"cpu", KEY_QUANTITY, NULL, "each node's allocatable cores"},
    {"memory", KEY_QUANTITY, NULL, "each node's allocatable memory, such as 64Gi"},
    {"gpu", KEY_QUANTITY, NULL, "each node's GPUs"},
    {"gpuModel", KEY_TEXT, NULL, "the value of the label `" LABEL_GPU_MODEL "`"},
    {"pods", KEY_QUANTITY, NULL, "how many pods a node can hold",
     .otherwise = "as on the cluster's own nodes, or else " G_STRINGIFY(DEFAULT_POD_SLOTS)},
    {"resources", KEY_MAP, NULL, "each node's other allocatable resources", .entries = EACH_IS(KEY_QUANTITY)},
    {"labels", KEY_MAP, NULL, "each node's labels, as in a Node", .entries = EACH_IS(KEY_TEXT)},
    {"taints", KEY_LIST, NULL, "each node's taints, as in a Node", .items = EACH_IS(KEY_MAP)},
    {"like", KEY_TEXT, NULL,
     "the name of a node in the cluster's files to copy, with its static pods. The other keys override the copy"},
    {0},
};

const struct key spot_keys[] = {
    {"interruptionsPerHour", KEY_NUMBER, NULL, "the rate at which each node is interrupted", .is_required = true,
     .max = 60},
    {"notice", KEY_DURATION, "2m", "the time from the notice until the node is removed"},
    {0},
};

const struct key pool_keys[] = {
    {"count", KEY_INTEGER, NULL, "the number of nodes at time zero",
     .otherwise = "as many as the input has, or else `min`", .max = INT32_MAX},
    {"load", KEY_NUMBER, NULL,
     "instead of `count`: [enough nodes](inputs.md#sizing-a-pool-for-a-trace) that the trace's mean demand is this "
     "share of them",
     .min = 0.001, .max = 100},
    {"min", KEY_INTEGER, "0", "the fewest nodes, for [Cluster Autoscaler](autoscaling.md) and for `capacity size`",
     .max = NODE_LIMIT},
    {"max", KEY_INTEGER, NULL, "the most nodes, for Cluster Autoscaler and for `capacity size`", .max = NODE_LIMIT,
     .at_least = "min"},
    {"autoscaled", KEY_FLAG, NULL, "whether Cluster Autoscaler scales the pool",
     .otherwise = "true if there is a `max`"},
    {"bootTime", KEY_DURATION, "2m", "the time from when a node is ordered until it joins"},
    INCLUDE_KEYS(node_keys),
    {"zones", KEY_LIST, NULL, "the zones, which are given to the nodes in turn", .otherwise = "the cluster's",
     .items = EACH_IS(KEY_TEXT)},
    {"pricePerHour", KEY_NUMBER, NULL, "the price of one node, in any currency", .max = 1e12},
    {"idleWatts", KEY_NUMBER, NULL, "the [power draw](autoscaling.md#energy) of an empty node", .max = 1e9},
    {"peakWatts", KEY_NUMBER, NULL, "the power draw of a node with all its CPU requested", .max = 1e9,
     .at_least = "idleWatts"},
    {"spot", KEY_MAP, NULL, "makes the nodes [spot nodes](autoscaling.md#spot-nodes)", .keys = spot_keys},
    {0},
};

const struct key autoscaling_switch_keys[] = {
    {"enabled", KEY_FLAG, "true", "whether the autoscaler runs"},
    {0},
};

struct spot_terms spot_terms_read(struct key_map spot)
{
    double rate = key_number(spot, "interruptionsPerHour");
    return (struct spot_terms){rate * (double)TIME_LIMIT_US > (double)HOUR_US ? (int64_t)((double)HOUR_US / rate) : 0,
                               key_duration_us(spot, "notice")};
}

static void read_watts(struct key_map map, struct pool *pool)
{
    pool->idle_watts = key_number_or(map, "idleWatts", NAN);
    pool->peak_watts = key_number_or(map, "peakWatts", NAN);
    /* Each of the two needs the other. */
    if (!isnan(pool->idle_watts) || !isnan(pool->peak_watts))
        field_required(map.doc, isnan(pool->idle_watts) ? "idleWatts" : "peakWatts", map.err);
}

struct pool pool_read(struct read_context *in, symbol name, const struct doc *setting, size_t nodes_found,
                      bool with_autoscaler)
{
    struct key_map map = {pool_keys, setting, in->err};
    const struct doc *count = key_get(map, "count");
    bool wants_autoscaling = key_get(map, "autoscaled") ? key_flag(map, "autoscaled") : key_get(map, "max") != NULL;
    struct pool pool = {
        .name = name,
        .is_declared = setting,
        .is_autoscaled = wants_autoscaling && with_autoscaler,
        .boot_us = key_duration_us(map, "bootTime"),
        .price_per_hour = key_number_or(map, "pricePerHour", NAN),
    };
    pool.min_nodes = (size_t)key_integer(map, "min");
    pool.max_nodes = (size_t)key_integer_or(map, "max", NODE_LIMIT);
    /* The autoscaler's minimum only stops scale-downs, so an autoscaled pool of the input starts as it is found. */
    size_t usual_count = pool.is_autoscaled && nodes_found ? nodes_found : MAX(nodes_found, pool.min_nodes);
    pool.count = (size_t)key_integer_or(map, "count", (int64_t)usual_count);
    pool.is_resized = count || pool.is_autoscaled || pool.count != nodes_found;
    if (count && pool.is_autoscaled && (pool.count < pool.min_nodes || pool.count > pool.max_nodes))
        error_at(in->err, count->where, "count is its size at time zero; leave it out to start from min",
                 "the pool %s has a count outside its min and max", name);
    read_watts(map, &pool);
    pool.spot = spot_terms_read(key_open(map, "spot"));
    return pool;
}

bool pools_may_autoscale(const struct doc *settings, struct error *err)
{
    const struct doc *setting = doc_get(settings, "autoscaler");
    if (setting && setting->kind != DOC_MAP)
        return field_bool(setting, false, err);
    return key_flag((struct key_map){autoscaling_switch_keys, setting, err}, "enabled");
}

void pool_refuse_sizes(struct read_context *in, const struct doc *setting)
{
    for (const struct key *key = node_keys; key->name; key++)
        if (doc_get(setting, key->name) && strcmp(key->name, "instanceType") != 0)
            error_at(in->err, doc_get(setting, key->name)->where,
                     FORMAT("for other nodes add a pool of another name, and give %s the count 0", setting->key),
                     "the input has the nodes of the pool %s, so it takes no '%s'", setting->key, key->name);
}

/* Returns the node that `like` names, or NULL. */
static const struct node_spec *find_model(struct read_context *in, const struct doc *like,
                                          const struct objects *objects)
{
    if (!like)
        return NULL;
    g_autofree const char **names = g_new0(const char *, objects->nodes.count + 1);
    for (size_t i = 0; i < objects->nodes.count; i++)
        names[i] = objects->nodes.items[i]->name;
    int index = field_choice(like, -1, names, in->err);
    return index < 0 ? NULL : objects->nodes.items[index];
}

bool pool_describes_nodes(const struct doc *setting)
{
    return doc_get(setting, "cpu") || doc_get(setting, "like") || doc_get(setting, "instanceType");
}

/* Gives a node that copies no other the pod limit and the ephemeral storage of the cluster's own nodes. */
static void resemble_cluster(struct read_context *in, const struct doc *setting, const struct objects *objects,
                             struct node_spec *node)
{
    node_spec_set_allocatable(in->catalog, node, RESOURCE_EPHEMERAL_STORAGE,
                              usual_node_amount(objects, RESOURCE_EPHEMERAL_STORAGE));
    int64_t pods = usual_node_amount(objects, RESOURCE_PODS);
    if (!pods || pods == DEFAULT_POD_SLOTS)
        return;
    node_spec_set_allocatable(in->catalog, node, RESOURCE_PODS, pods);
    if (!doc_get(setting, "pods") && !doc_at(setting, "resources.pods") && !doc_get(setting, "instanceType"))
        warnings_add(in->warnings,
                     "a node of the pool %s holds %s pods, as the cluster's own nodes do; its instanceType or pods "
                     "sets another limit",
                     setting->key, quantity_format(pods, RESOURCE_PODS).text);
}

/* Whether the node's pod limit is not that of its instance type, as with prefix delegation or another network plugin.
 */
static bool has_own_pod_limit(const struct catalog *catalog, const struct node_spec *node)
{
    struct instance_type type;
    symbol name = node_instance_type(catalog, node);
    return name && instance_type_find_built_in(name, &type) && type.pods &&
           node_spec_allocatable(node, RESOURCE_PODS) > type.pods;
}

/* What the cluster's own nodes of the type report is used before the cloud's formulas, but after the user's file. */
static void apply_instance_type(struct read_context *in, const struct doc *setting, const struct objects *objects,
                                const struct type_list *types, struct node_spec *node)
{
    struct instance_type type;
    if (!type_list_require(in, types, doc_get(setting, "instanceType"), &type))
        return;
    const struct node_spec *own = type.is_from_file ? NULL : usual_node_of_type(in->catalog, objects, type.name);
    int64_t pods = type.pods && !own && (type.is_from_file || !has_own_pod_limit(in->catalog, node))
                       ? type.pods
                       : node_spec_allocatable(own ? own : node, RESOURCE_PODS);
    if (own)
        type.allocatable =
            (struct node_size){node_spec_allocatable(own, RESOURCE_CPU), node_spec_allocatable(own, RESOURCE_MEMORY)};
    instance_type_apply(in->catalog, &type, quantity_field(doc_get(setting, "pods"), RESOURCE_PODS, pods, in->err),
                        node);
    if (node->original == node->name && node->is_derived && !node_is_spot(in->catalog, node))
        node_spec_set_label(in->catalog, node, LABEL_CAPACITY_TYPE, "on-demand");
    if (doc_get(setting, "spot"))
        node_spec_set_label(in->catalog, node, LABEL_CAPACITY_TYPE, "spot");
    node->price_per_hour = NAN; /* A copied node's price was that of another type. */
}

struct node_spec *pool_retype_node(struct read_context *in, const struct doc *setting, const struct objects *objects,
                                   struct type_list *types, const struct node_spec *model)
{
    struct node_spec *node = node_spec_create(in->catalog, model->name, model, model->where);
    apply_instance_type(in, setting, objects, types, node);
    node->pool = model->pool; /* The node stays in its pool even if the pool label is the instance type. */
    node->price_per_hour = type_list_price(in, types, node);
    return node;
}

/* Whether the node is a machine of the type that its labels name. A copy with other sizes is not. */
static bool has_price_of_type(const struct doc *setting)
{
    return doc_get(setting, "instanceType") || (doc_get(setting, "like") && !doc_get(setting, "cpu") &&
                                                !doc_get(setting, "memory") && !doc_get(setting, "gpu"));
}

const struct node_spec *pool_read_prototype(struct read_context *in, const struct doc *setting,
                                            const struct objects *objects, struct type_list *types)
{
    static const struct {
        const char *key;
        int resource;
    } sizes[] = {{"cpu", RESOURCE_CPU}, {"memory", RESOURCE_MEMORY}, {"gpu", RESOURCE_GPU}, {"pods", RESOURCE_PODS}};
    const struct node_spec *model = find_model(in, doc_get(setting, "like"), objects);
    struct node_spec *node = node_spec_create(in->catalog, setting->key, model, setting->where);
    node_spec_clear_state(&in->catalog->arena, node);
    node->pool = node->name;
    node->is_derived = true;
    /* This label comes first, so that no other can move the node to another pool. */
    node_spec_set_label(in->catalog, node, LABEL_POOL, setting->key);
    if (!model)
        resemble_cluster(in, setting, objects, node);
    if (doc_get(setting, "instanceType"))
        apply_instance_type(in, setting, objects, types, node);
    if (node->device_gpu_milli && doc_get(setting, "gpu"))
        error_at(in->err, doc_get(setting, "gpu")->where,
                 "make the pool like a node that has as many devices as you want",
                 "the GPUs of %s come from ResourceSlices, so their number cannot be set", node->original);
    node->price_per_hour =
        key_number_or((struct key_map){pool_keys, setting, in->err}, "pricePerHour", node->price_per_hour);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        node_spec_set_allocatable(in->catalog, node, sizes[i].resource,
                                  quantity_field(doc_get(setting, sizes[i].key), sizes[i].resource,
                                                 node_spec_allocatable(node, sizes[i].resource), in->err));
    node_spec_read_allocatable(in, node, doc_get(setting, "resources"));
    node_spec_check_sizes(in, node);
    node_spec_set_label(in->catalog, node, LABEL_GPU_MODEL, field_text(doc_get(setting, "gpuModel"), "", in->err));
    label_set labels = labels_read(in, doc_get(setting, "labels"));
    FOR_EACH (label, labels)
        node->labels = labels_with(&in->catalog->arena, node->labels, label->key, label->value);
    if (doc_get(setting, "taints"))
        node->taints = taints_read(in, doc_get(setting, "taints"));
    if (isnan(node->price_per_hour) && has_price_of_type(setting))
        node->price_per_hour = type_list_price(in, types, node);
    return node;
}

symbol pool_node_name(struct catalog *catalog, const char *pool, bool is_addition, size_t index, size_t count)
{
    return catalog_intern(catalog, FORMAT("%s-%s%0*zu", pool, is_addition ? "more-" : "",
                                          MAX(4, (int)strlen(FORMAT("%zu", count))), index + 1));
}
