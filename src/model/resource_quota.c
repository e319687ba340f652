/* Reads ResourceQuotas, and works out what objects count for. Mirrors the evaluators of pods and claims in
 * pkg/quota/v1/evaluator/core. */
#include "model/resource_quota.h"

#include "model/quantity.h"

enum scope {
    SCOPE_TERMINATING,
    SCOPE_NOT_TERMINATING,
    SCOPE_BEST_EFFORT,
    SCOPE_NOT_BEST_EFFORT,
    SCOPE_PRIORITY_CLASS,
    SCOPE_CROSS_NAMESPACE_AFFINITY,
    SCOPE_VOLUME_ATTRIBUTES_CLASS,
};

const char *quota_counted_kind(const char *name)
{
    static const char *const kinds[][2] = {
        {"count/pods", "Pod"},
        {"count/deployments.apps", "Deployment"},
        {"count/replicasets.apps", "ReplicaSet"},
        {"count/statefulsets.apps", "StatefulSet"},
        {"count/daemonsets.apps", "DaemonSet"},
        {"count/jobs.batch", "Job"},
        {"count/cronjobs.batch", "CronJob"},
        {"count/replicationcontrollers", "ReplicationController"},
        {"replicationcontrollers", "ReplicationController"},
        {"count/persistentvolumeclaims", KIND_CLAIM},
        {"persistentvolumeclaims", KIND_CLAIM},
        {"requests.storage", KIND_CLAIM},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i][0]) == 0)
            return kinds[i][1];
    return NULL;
}

/* Returns the pods' resource that the entry limits, or RESOURCE_UNTRACKED. Kubernetes ignores an extended resource
 * without the prefix "requests.", and the limits of extended resources and huge pages. */
static int resource_limited_by(struct read_context *in, const struct doc *entry)
{
    bool is_of_limits = g_str_has_prefix(entry->key, "limits."),
         is_of_requests = g_str_has_prefix(entry->key, "requests.");
    const char *name = is_of_limits || is_of_requests ? strchr(entry->key, '.') + 1 : entry->key;
    if (strchr(name, '/') && !is_of_requests)
        return RESOURCE_UNTRACKED;
    int resource = catalog_resource(in->catalog, name, entry->where, in->err);
    if (resource == RESOURCE_UNTRACKED && nearest_name(name, NAMES("cpu", "memory", "pods")))
        error_unknown(in->err, entry->where, "resource", name, NAMES("cpu", "memory", "pods"));
    return is_of_limits && resource > RESOURCE_EPHEMERAL_STORAGE ? RESOURCE_UNTRACKED : resource;
}

/* Returns false if the entry cannot affect pods. */
static bool read_limit(struct read_context *in, const struct doc *object, const struct doc *entry,
                       struct quota_limit *limit)
{
    const char *infix = strstr(entry->key, STORAGE_CLASS_INFIX);
    const char *name = infix ? infix + strlen(STORAGE_CLASS_INFIX) : entry->key, *kind = quota_counted_kind(name);
    *limit = (struct quota_limit){
        .resource = !kind                      ? resource_limited_by(in, entry)
                    : strcmp(kind, "Pod") == 0 ? RESOURCE_PODS
                                               : RESOURCE_UNTRACKED,
        .is_of_limits = g_str_has_prefix(name, "limits."),
        .kind = kind,
        .sums_storage = strcmp(name, "requests.storage") == 0,
    };
    if (!kind && limit->resource == RESOURCE_UNTRACKED)
        return false;
    limit->name = catalog_intern(in->catalog, entry->key);
    if (infix)
        limit->storage_class = catalog_intern(in->catalog, FORMAT("%.*s", (int)(infix - entry->key), entry->key));
    limit->hard = quantity_field(entry, quota_limit_unit(limit), 0, in->err);
    limit->stated_used =
        quantity_field(doc_get(doc_at(object, "status.used"), entry->key), quota_limit_unit(limit), 0, in->err);
    limit->exceeded = arena_format(&in->catalog->arena, "exceeded quota: %s, limited: %s",
                                   doc_text_at(object, "metadata.name"), entry->key);
    return true;
}

static int compare_limits(const void *a, const void *b)
{
    return strcmp(((const struct quota_limit *)a)->name, ((const struct quota_limit *)b)->name);
}

/* Returns whether the scope selects by a class. */
static bool read_scope(struct read_context *in, const struct doc *name, struct resource_quota *quota)
{
    int scope = field_choice(name, SCOPE_NOT_TERMINATING,
                             NAMES("Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass",
                                   "CrossNamespacePodAffinity", "VolumeAttributesClass"),
                             in->err);
    quota->scopes |= 1U << scope;
    return scope == SCOPE_PRIORITY_CLASS || scope == SCOPE_VOLUME_ATTRIBUTES_CLASS;
}

struct resource_quota resource_quota_read(struct read_context *in, const struct doc *object)
{
    struct resource_quota quota = {read_namespace(in, object), read_symbol(in, doc_at(object, "metadata.name"))};
    VEC(struct quota_limit) limits = {0};
    VEC(struct requirement) classes = {0};
    refuse_misspelt_keys(doc_get(object, "spec"), NAMES("hard", "scopes", "scopeSelector"), NAMES("status"), in->err);
    DOC_EACH (entry, field_map(doc_at(object, "spec.hard"), in->err)) {
        struct quota_limit limit;
        if (read_limit(in, object, entry, &limit))
            vec_push(&limits, limit);
    }
    vec_sort(&limits, compare_limits);
    DOC_EACH (scope, field_list(doc_at(object, "spec.scopes"), in->err))
        if (read_scope(in, scope, &quota))
            vec_push(&classes, (struct requirement){.test = MATCH_EXISTS});
    DOC_EACH (expression, field_list(doc_at(object, "spec.scopeSelector.matchExpressions"), in->err))
        if (read_scope(in, field_required(expression, "scopeName", in->err), &quota))
            vec_push(&classes, (struct requirement){.test = (enum match_operator)field_choice(
                                                        doc_get(expression, "operator"), MATCH_EXISTS,
                                                        NAMES("In", "NotIn", "Exists", "DoesNotExist"), in->err),
                                                    .values = read_symbols(in, doc_get(expression, "values"))});
    arena_keep(&in->catalog->arena, &quota.limits, &limits);
    arena_keep(&in->catalog->arena, &quota.classes, &classes);
    return quota;
}

/* Whether the quota covers an object that can be in these scopes, and has this class. */
static bool covers(const struct resource_quota *quota, unsigned scopes, symbol class)
{
    FOR_EACH (requirement, quota->classes)
        if (!requirement_holds(requirement, class && *class ? class : NULL))
            return false;
    return !(quota->scopes & ~scopes);
}

bool quota_covers_pod(const struct resource_quota *quota, const struct pod *pod)
{
    return !quota->scopes ||
           covers(quota,
                  1U << SCOPE_PRIORITY_CLASS |
                      1U << (pod->spec->deadline_us ? SCOPE_TERMINATING : SCOPE_NOT_TERMINATING) |
                      1U << (pod_requests_qos(&pod->requests) == QOS_BEST_EFFORT ? SCOPE_BEST_EFFORT
                                                                                 : SCOPE_NOT_BEST_EFFORT) |
                      (unsigned)pod->spec->has_cross_namespace_affinity << SCOPE_CROSS_NAMESPACE_AFFINITY,
                  pod->spec->priority_class);
}

int64_t quota_object_usage(const struct resource_quota *quota, const struct quota_limit *limit,
                           const struct storage *storage, const struct quota_object *object)
{
    if (!limit->kind || strcmp(limit->kind, object->kind) != 0)
        return 0;
    if (!object->claim)
        return object->pod ? quota_covers_pod(quota, object->pod) : !quota->scopes;
    const struct volume_terms *terms = &object->claim->terms;
    const struct storage_class *class = limit->storage_class ? storage_class_of(storage, object->claim) : NULL;
    if ((limit->storage_class && limit->storage_class != (class ? class->name : terms->storage_class)) ||
        !covers(quota, 1U << SCOPE_VOLUME_ATTRIBUTES_CLASS, terms->attributes_class))
        return 0;
    return limit->sums_storage ? terms->bytes : 1;
}

int64_t quota_pod_usage(const struct resource_quota *quota, const struct quota_limit *limit,
                        const struct storage *storage, const struct pod *pod)
{
    if (limit->resource == RESOURCE_UNTRACKED) {
        int64_t sum = 0;
        FOR_EACH (volume, pod->spec->volumes)
            if (volume->claim_template && !volume->claim_outlives_pod)
                sum += quota_object_usage(quota, limit, storage,
                                          &(struct quota_object){.kind = KIND_CLAIM, .claim = volume->claim_template});
        return sum;
    }
    if (!quota_covers_pod(quota, pod))
        return 0;
    if (limit->resource == RESOURCE_PODS)
        return 1;
    if (limit->is_of_limits && limit->resource == RESOURCE_EPHEMERAL_STORAGE)
        return MAX(pod_amount(pod, SIDE_LIMITS, limit->resource), 0);
    struct request request = pod_request(pod, limit->resource);
    return limit->is_of_limits ? request.limit : request.amount;
}
