/* Reads ResourceQuotas, ElasticQuotas and Volcano's Queues. */
#include "model/tenancy.h"

static void read_quota(struct read_context *in, struct tenancy *tenancy, const struct doc *object)
{
    struct resource_quota quota = resource_quota_read(in, object);
    if (quota.limits.count)
        vec_push(&tenancy->quotas, quota);
}

static uint64_t kind_key(symbol namespace, const char *kind)
{
    return hash_text((uintptr_t) namespace, kind);
}

void tenancy_count_dumped(struct tenancy *tenancy, symbol namespace, const char *kind)
{
    map_put(&tenancy->dumped, kind_key(namespace, kind),
            GSIZE_TO_POINTER(tenancy_dumped(tenancy, namespace, kind) + 1));
}

int64_t tenancy_dumped(const struct tenancy *tenancy, symbol namespace, const char *kind)
{
    return (int64_t)GPOINTER_TO_SIZE(map_get(&tenancy->dumped, kind_key(namespace, kind)));
}

/* As upstream, a max that names some resources allows no CPU, memory or disk unless it names those. */
static void read_elastic_quota(struct read_context *in, struct tenancy *tenancy, const struct doc *object)
{
    const struct doc *spec = field_strict_map(doc_get(object, "spec"), NAMES("min", "max"), in->err);
    amount_list min = amounts_read(in, doc_get(spec, "min")), max = amounts_read(in, doc_get(spec, "max"));
    struct elastic_quota quota = {read_namespace(in, object)};
    for (int resource = 0; resource < RESOURCE_LIMIT; resource++) {
        quota.min[resource] = amounts_get(min, resource, 0);
        quota.max[resource] =
            amounts_get(max, resource, max.count && resource <= RESOURCE_EPHEMERAL_STORAGE ? 0 : INT64_MAX);
    }
    FOR_EACH (other, tenancy->elastic_quotas)
        if (other->namespace == quota.namespace)
            error_at(in->err, object->where, "keep one", "the namespace %s has an ElasticQuota already",
                     quota.namespace);
    vec_push(&tenancy->elastic_quotas, quota);
}

static void read_queue(struct read_context *in, struct tenancy *tenancy, const struct doc *object)
{
    const struct doc *spec = field_map(doc_get(object, "spec"), in->err);
    refuse_misspelt_keys(spec, NAMES("weight", "priority", "capability", "guarantee"), NAMES("reclaimable"), in->err);
    vec_push(&tenancy->queues,
             (struct queue_spec){
                 read_symbol(in, field_required(object, "metadata.name", in->err)),
                 (int32_t)MAX(field_integer(doc_get(spec, "weight"), 1, 0, INT32_MAX, in->err), 1),
                 (int32_t)field_integer(doc_get(spec, "priority"), 0, INT32_MIN, INT32_MAX, in->err),
                 amounts_read(in, doc_get(spec, "capability")),
                 amounts_read(in, doc_get(field_strict_map(doc_get(spec, "guarantee"), NAMES("resource"), in->err),
                                          "resource"))});
    for (const char *const *key = NAMES("deserved", "affinity"); *key; key++)
        if (doc_first(doc_get(spec, *key)))
            warnings_add_once(in->warnings, FORMAT("queue %s", *key), "%s: a Queue's '%s' is not modelled",
                              PLACE(doc_get(spec, *key)->where), *key);
}

bool tenancy_read_object(struct read_context *in, struct tenancy *tenancy, const char *kind, const struct doc *object)
{
    if (strcmp(kind, "ResourceQuota") == 0)
        read_quota(in, tenancy, object);
    else if (strcmp(kind, "ElasticQuota") == 0)
        read_elastic_quota(in, tenancy, object);
    else if (strcmp(kind, "Queue") == 0)
        read_queue(in, tenancy, object);
    else
        return false;
    return true;
}

void tenancy_append(struct tenancy *tenancy, const struct tenancy *more)
{
    vec_append(&tenancy->quotas, more->quotas);
    vec_append(&tenancy->elastic_quotas, more->elastic_quotas);
    vec_append(&tenancy->queues, more->queues);
    vec_append(&tenancy->limit_bounds, more->limit_bounds);
    map_put_all(&tenancy->dumped, &more->dumped);
}

void tenancy_free(struct tenancy *tenancy)
{
    vec_free(&tenancy->quotas);
    vec_free(&tenancy->elastic_quotas);
    vec_free(&tenancy->queues);
    vec_free(&tenancy->limit_bounds);
    map_free(&tenancy->dumped);
}
