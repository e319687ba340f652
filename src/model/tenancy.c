/* Reads ResourceQuotas, ElasticQuotas and Volcano's Queues. */
#include "model/tenancy.h"

#include "model/quantity.h"

/* Reads one entry of a quota's spec.hard. Returns false if the entry does not limit pods: a quota can also count
 * other objects, and storage. */
static bool read_limit(struct read_context *in, const char *quota, const struct doc *entry, struct quota_limit *limit)
{
    bool is_of_limits = g_str_has_prefix(entry->key, "limits."),
         is_of_requests = g_str_has_prefix(entry->key, "requests.");
    const char *name = is_of_limits || is_of_requests          ? strchr(entry->key, '.') + 1
                       : strcmp(entry->key, "count/pods") == 0 ? "pods"
                                                               : entry->key;
    if (strchr(name, '/') && !is_of_requests)
        return false;
    int resource = catalog_resource(in->catalog, name, entry->where, in->err);
    if (resource == RESOURCE_UNTRACKED && nearest_name(name, NAMES("cpu", "memory", "pods")))
        error_unknown(in->err, entry->where, "resource", name, NAMES("cpu", "memory", "pods"));
    bool is_compute = resource == RESOURCE_CPU || resource == RESOURCE_MEMORY;
    if (resource == RESOURCE_EPHEMERAL_STORAGE && is_of_limits)
        warnings_add_once(in->warnings, entry->key, "%s: a quota on %s is not modelled", PLACE(entry->where),
                          entry->key);
    if (resource == RESOURCE_UNTRACKED || (is_of_limits && !is_compute))
        return false;
    struct arena *arena = &in->catalog->arena;
    *limit = (struct quota_limit){
        resource, is_of_limits, quantity_field(entry, resource, 0, in->err),
        arena_format(arena, "exceeded quota: %s, limited: %s", quota, entry->key),
        is_compute ? arena_format(arena, "failed quota: %s: must specify %s", quota, entry->key) : NULL};
    return true;
}

/* Returns whether any pod can be in the scope. podsim's pods have no deadline, so none is Terminating. */
static bool read_scope(struct read_context *in, const struct doc *name, struct resource_quota *quota)
{
    enum { NOT_TERMINATING, BEST_EFFORT, NOT_BEST_EFFORT, PRIORITY_CLASS };
    int scope = field_choice(name, NOT_TERMINATING,
                             NAMES("NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass", "Terminating",
                                   "CrossNamespacePodAffinity", "VolumeAttributesClass"),
                             in->err);
    if (scope == BEST_EFFORT || scope == NOT_BEST_EFFORT)
        quota->scope = scope == BEST_EFFORT ? SCOPE_BEST_EFFORT : SCOPE_NOT_BEST_EFFORT;
    if (scope > PRIORITY_CLASS)
        warnings_add_once(in->warnings, name->text, "%s: a quota with the scope %s is not modelled, and limits nothing",
                          PLACE(name->where), name->text);
    return scope <= PRIORITY_CLASS;
}

static void read_quota(struct read_context *in, struct tenancy *tenancy, const struct doc *object)
{
    struct resource_quota quota = {read_namespace(in, object), read_symbol(in, doc_at(object, "metadata.name"))};
    VEC(struct quota_limit) limits = {0};
    VEC(struct requirement) classes = {0};
    bool applies = true;
    refuse_misspelt_keys(doc_get(object, "spec"), NAMES("hard", "scopes", "scopeSelector"), NAMES("status"), in->err);
    DOC_EACH (entry, field_map(doc_at(object, "spec.hard"), in->err)) {
        struct quota_limit limit;
        if (read_limit(in, doc_text_at(object, "metadata.name"), entry, &limit))
            vec_push(&limits, limit);
    }
    DOC_EACH (scope, field_list(doc_at(object, "spec.scopes"), in->err)) {
        applies &= read_scope(in, scope, &quota);
        if (g_strcmp0(scope->text, "PriorityClass") == 0)
            vec_push(&classes, (struct requirement){.test = MATCH_EXISTS});
    }
    DOC_EACH (expression, field_list(doc_at(object, "spec.scopeSelector.matchExpressions"), in->err)) {
        applies &= read_scope(in, field_required(expression, "scopeName", in->err), &quota);
        if (doc_text_is(expression, "scopeName", "PriorityClass"))
            vec_push(&classes, (struct requirement){.test = (enum match_operator)field_choice(
                                                        doc_get(expression, "operator"), MATCH_EXISTS,
                                                        NAMES("In", "NotIn", "Exists", "DoesNotExist"), in->err),
                                                    .values = read_symbols(in, doc_get(expression, "values"))});
    }
    arena_keep(&in->catalog->arena, &quota.limits, &limits);
    arena_keep(&in->catalog->arena, &quota.priority_classes, &classes);
    if (applies && quota.limits.count)
        vec_push(&tenancy->quotas, quota);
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
}

void tenancy_free(struct tenancy *tenancy)
{
    vec_free(&tenancy->quotas);
    vec_free(&tenancy->elastic_quotas);
    vec_free(&tenancy->queues);
}
