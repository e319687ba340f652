#include "readers/pool_settings.h"

#include <math.h>

#include "model/quantity.h"
#include "text/field.h"

#define SIZE_KEYS "cpu", "memory", "gpu", "gpuModel", "pods", "resources", "labels", "taints", "like"

const char *const pool_keys[] = {"count", "load", SIZE_KEYS,    "zones",    "pricePerHour", "idleWatts", "peakWatts",
                                 "min",   "max",  "autoscaled", "bootTime", "spot",         NULL};

static void read_spot(struct read_context *in, const struct doc *spot, struct pool *pool)
{
    field_strict_map(spot, NAMES("interruptionsPerHour", "notice"), in->err);
    double rate = spot ? field_number(field_required(spot, "interruptionsPerHour", in->err), 0, 0, 60, in->err) : 0;
    pool->mean_lifetime_us =
        rate * (double)TIME_LIMIT_US > (double)HOUR_US ? (int64_t)((double)HOUR_US / rate) : TIME_NEVER;
    pool->notice_us = field_duration_us(doc_get(spot, "notice"), 2 * MINUTE_US, in->err);
}

static void read_watts(struct read_context *in, const struct doc *setting, struct pool *pool)
{
    if (!doc_get(setting, "idleWatts") && !doc_get(setting, "peakWatts"))
        return;
    pool->idle_watts = field_number(field_required(setting, "idleWatts", in->err), 0, 0, 1e9, in->err);
    pool->peak_watts = field_number(field_required(setting, "peakWatts", in->err), 0, pool->idle_watts, 1e9, in->err);
}

struct pool pool_read(struct read_context *in, symbol name, const struct doc *setting, size_t nodes_found,
                      bool with_autoscaler)
{
    const struct doc *count = doc_get(setting, "count"), *most = doc_get(setting, "max");
    struct pool pool = {
        .name = name,
        .least = (size_t)field_integer(doc_get(setting, "min"), 0, 0, NODE_LIMIT, in->err),
        .is_declared = setting,
        .is_autoscaled = field_bool(doc_get(setting, "autoscaled"), most, in->err) && with_autoscaler,
        .boot_us = field_duration_us(doc_get(setting, "bootTime"), 2 * MINUTE_US, in->err),
        .price_per_hour = field_number(doc_get(setting, "pricePerHour"), NAN, 0, 1e12, in->err),
        .idle_watts = NAN,
        .peak_watts = NAN,
    };
    pool.most = (size_t)field_integer(most, NODE_LIMIT, (int64_t)pool.least, NODE_LIMIT, in->err);
    pool.count = (size_t)field_integer(count, (int64_t)MAX(nodes_found, pool.least), 0, INT32_MAX, in->err);
    pool.is_resized = count || pool.is_autoscaled || pool.count != nodes_found;
    if (count && pool.is_autoscaled && (pool.count < pool.least || pool.count > pool.most))
        error_at(in->err, count->where, "count is its size at time zero; leave it out to start from min",
                 "the pool %s has a count outside its min and max", name);
    read_watts(in, setting, &pool);
    read_spot(in, doc_get(setting, "spot"), &pool);
    return pool;
}

bool pools_may_autoscale(const struct doc *settings, struct error *err)
{
    const struct doc *setting = doc_get(settings, "autoscaler");
    return field_bool(setting && setting->kind == DOC_MAP ? doc_get(setting, "enabled") : setting, true, err);
}

void pool_refuse_sizes(struct read_context *in, const struct doc *setting)
{
    for (const char *const *key = NAMES(SIZE_KEYS); *key; key++)
        if (doc_get(setting, *key))
            error_at(in->err, doc_get(setting, *key)->where,
                     FORMAT("for other nodes add a pool of another name, and give %s the count 0", setting->key),
                     "the input has the nodes of the pool %s, so it takes no '%s'", setting->key, *key);
}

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

const struct node_spec *pool_read_prototype(struct read_context *in, const struct doc *setting,
                                            const struct objects *objects)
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
    node->price_per_hour = field_number(doc_get(setting, "pricePerHour"), node->price_per_hour, 0, 1e12, in->err);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        node_spec_set_allocatable(in->catalog, node, sizes[i].resource,
                                  quantity_field(doc_get(setting, sizes[i].key), sizes[i].resource,
                                                 node_spec_allocatable(node, sizes[i].resource), in->err));
    node_spec_read_allocatable(in, node, doc_get(setting, "resources"));
    node_spec_check_sizes(in, node);
    node_spec_set_label(in->catalog, node, LABEL_POOL, setting->key);
    node_spec_set_label(in->catalog, node, LABEL_GPU_MODEL, field_text(doc_get(setting, "gpuModel"), "", in->err));
    label_set labels = labels_read(in, doc_get(setting, "labels"));
    FOR_EACH (label, labels)
        node->labels = labels_with(&in->catalog->arena, node->labels, label->key, label->value);
    if (doc_get(setting, "taints"))
        node->taints = taints_read(in, doc_get(setting, "taints"));
    return node;
}

symbol pool_node_name(struct catalog *catalog, const char *pool, bool is_addition, size_t index, size_t count)
{
    return catalog_intern(catalog, FORMAT("%s-%s%0*zu", pool, is_addition ? "more-" : "",
                                          MAX(4, (int)strlen(FORMAT("%zu", count))), index + 1));
}
