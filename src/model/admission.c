/* Defaults and admits a new pod as the API server would.
 *
 * Mirrors SetDefaults_Pod in pkg/apis/core/v1/defaults.go, and the admission plugins limitranger, priority,
 * defaulttolerationseconds and runtimeclass in plugin/pkg/admission. */
#include "model/admission.h"

#include "model/pod_requests.h"
#include "model/quantity.h"

struct admission_context {
    const struct admission *admission;
    struct doc *pod, *spec;
    struct arena *arena;
    struct error *err;
};

#define EACH_CONTAINER(container, spec) \
    for (const char *const *group = NAMES("initContainers", "containers"); *group; group++) \
        for (struct doc *container = (struct doc *)doc_first(doc_get(spec, *group)); container; \
             container = container->next)

static struct doc *resources_side(struct admission_context *at, struct doc *holder, const char *side)
{
    return doc_ensure(at->arena, doc_ensure(at->arena, holder, "resources", DOC_MAP), side, DOC_MAP);
}

/* Copies to the holder's "requests" or "limits" (the `side`) each of `values` that it lacks. The holder is a
 * container, or the pod's spec. */
static void fill_missing(struct admission_context *at, struct doc *holder, const char *side, const struct doc *values)
{
    DOC_EACH (value, field_map(values, at->err))
        if (!doc_get(doc_get(doc_get(holder, "resources"), side), value->key))
            doc_put(resources_side(at, holder, side), value->key, doc_copy(at->arena, value));
}

/* Sets a pod-level request or limit that is missing to the total of the containers. */
static void fill_from_containers(struct admission_context *at, const char *side, const char *resource)
{
    __int128_t milli = 0;
    if (!doc_get(doc_get(doc_get(at->spec, "resources"), side), resource) &&
        containers_total(at->pod, side, resource, &milli, at->err))
        doc_put(
            resources_side(at, at->spec, side), resource,
            doc_new_scalar(at->arena, FORMAT("%" G_GINT64_FORMAT "m", (int64_t)MIN(milli, INT64_MAX)), at->pod->where));
}

static void default_pod_level_resources(struct admission_context *at)
{
    if (!doc_first(doc_at(at->spec, "resources.limits")) && !doc_first(doc_at(at->spec, "resources.requests")))
        return;
    EACH_CONTAINER (container, at->spec)
        DOC_EACH (limit, field_map(doc_at(container, "resources.limits"), at->err))
            if (g_str_has_prefix(limit->key, "hugepages-") &&
                !doc_get(doc_at(at->spec, "resources.requests"), limit->key))
                fill_from_containers(at, "limits", limit->key);
    const struct doc *limits = doc_at(at->spec, "resources.limits");
    if (!doc_first(limits))
        return;
    fill_from_containers(at, "requests", "cpu");
    fill_from_containers(at, "requests", "memory");
    fill_missing(at, at->spec, "requests", limits);
}

static void default_host_ports(struct admission_context *at)
{
    if (!field_bool(doc_get(at->spec, "hostNetwork"), false, at->err))
        return;
    EACH_CONTAINER (container, at->spec) {
        for (struct doc *port = (struct doc *)doc_first(doc_get(container, "ports")); port; port = port->next) {
            const struct doc *own = field_required(port, "containerPort", at->err);
            int64_t host = field_integer(doc_get(port, "hostPort"), 0, 0, UINT16_MAX, at->err);
            if (host && host != field_integer(own, host, 0, UINT16_MAX, at->err))
                error_at(at->err, port->where, "make them equal, or leave hostPort out",
                         "with hostNetwork, hostPort must match containerPort");
            if (own)
                doc_put(port, "hostPort", doc_copy(at->arena, own));
        }
    }
}

/* A LimitRange is itself defaulted: `default` from `max`, and `defaultRequest` from `default`, else from `min`. */
static void apply_limit_ranges(struct admission_context *at)
{
    const char *namespace = field_text(doc_at(at->pod, "metadata.namespace"), "default", at->err);
    FOR_EACH (range, at->admission->limit_ranges) {
        if (strcmp(field_text(doc_at(*range, "metadata.namespace"), "default", at->err), namespace) != 0)
            continue;
        DOC_EACH (item, field_list(doc_at(*range, "spec.limits"), at->err)) {
            if (!doc_text_is(item, "type", "Container"))
                continue;
            EACH_CONTAINER (container, at->spec) {
                for (const char *const *key = NAMES("default", "max"); *key; key++)
                    fill_missing(at, container, "limits", doc_get(item, *key));
                for (const char *const *key = NAMES("defaultRequest", "default", "max", "min"); *key; key++)
                    fill_missing(at, container, "requests", doc_get(item, *key));
            }
        }
    }
}

/* If several objects have the name, the last one wins. */
static const struct doc *find_named(const struct doc *const *objects, size_t count, const char *name)
{
    while (count--)
        if (doc_text_is(objects[count], "metadata.name", name))
            return objects[count];
    return NULL;
}

bool admission_knows_priority_class(const struct admission *admission, const char *name)
{
    return g_strv_contains(NAMES("system-cluster-critical", "system-node-critical"), name) ||
           find_named(admission->priority_classes.items, admission->priority_classes.count, name);
}

int32_t admission_priority_of(const struct admission *admission, const char *name, int32_t fallback)
{
    const struct doc *class = find_named(admission->priority_classes.items, admission->priority_classes.count, name);
    return (int32_t)field_integer(doc_get(class, "value"), fallback, INT32_MIN, INT32_MAX, &(struct error){0});
}

bool admission_knows_runtime_class(const struct admission *admission, const char *name)
{
    return find_named(admission->runtime_classes.items, admission->runtime_classes.count, name);
}

/* Whether the input has objects of the kind. The classes that podsim infers from pods have no `kind`. */
static bool lists_any(const struct doc *const *classes, size_t count)
{
    while (count--)
        if (doc_get(classes[count], "kind"))
            return true;
    return false;
}

/* Returns the pod's field that names a PriorityClass or a RuntimeClass which is not known, or NULL. Only a class of a
 * kind that the input lists counts if `is_listed` is set, and otherwise only one of a kind that it does not list. */
static const struct doc *unknown_class(const struct admission *admission, const struct doc *pod, bool is_listed)
{
    const char *priority = doc_text_at(pod, "spec.priorityClassName"),
               *runtime = doc_text_at(pod, "spec.runtimeClassName");
    if (*priority && !admission_knows_priority_class(admission, priority) &&
        lists_any(admission->priority_classes.items, admission->priority_classes.count) == is_listed)
        return doc_at(pod, "spec.priorityClassName");
    if (*runtime && !admission_knows_runtime_class(admission, runtime) &&
        lists_any(admission->runtime_classes.items, admission->runtime_classes.count) == is_listed)
        return doc_at(pod, "spec.runtimeClassName");
    return NULL;
}

const char *admission_absent_class(struct catalog *catalog, const struct admission *admission, const struct doc *pod)
{
    const struct doc *name = unknown_class(admission, pod, true);
    if (!name)
        return NULL;
    return catalog_intern(catalog, strcmp(name->key, "priorityClassName") == 0
                                       ? FORMAT("no PriorityClass with name %s was found", name->text)
                                       : FORMAT("pod rejected: RuntimeClass \"%s\" not found", name->text));
}

void admission_require_classes(struct read_context *in, const struct admission *admission, const struct doc *pod)
{
    const struct doc *name = unknown_class(admission, pod, false);
    if (!name || unknown_class(admission, pod, true))
        return;
    bool is_priority = strcmp(name->key, "priorityClassName") == 0;
    const char *kind = is_priority ? "PriorityClass" : "RuntimeClass",
               *guess = is_priority ? "the priority 0" : "no overhead";
    if (admission->skips_unknown)
        warnings_add(in->warnings, "the %s %s is not in the input, so its pods get %s", kind, name->text, guess);
    else
        error_at(
            in->err, name->where,
            FORMAT("add the output of 'kubectl get %s -o json' with --cluster; or --skip-unknown gives its pods %s",
                   is_priority ? "priorityclasses" : "runtimeclasses", guess),
            "the %s %s is not in the input", kind, name->text);
}

static int64_t class_value(struct admission_context *at, const struct doc *class)
{
    return field_integer(field_required(class, "value", at->err), 0, INT32_MIN, INT32_MAX, at->err);
}

static const struct doc *default_priority_class(struct admission_context *at)
{
    const struct doc *lowest = NULL;
    FOR_EACH (class, at->admission->priority_classes)
        if (field_bool(doc_get(*class, "globalDefault"), false, at->err) &&
            (!lowest || class_value(at, *class) < class_value(at, lowest)))
            lowest = *class;
    return lowest;
}

/* Sets a field that admission computes. It is an error if the pod states a different value. */
static void set_computed_field(struct admission_context *at, const char *key, const char *computed)
{
    const struct doc *given = doc_get(at->spec, key);
    if (given && strcmp(field_text(given, "", at->err), computed) != 0)
        error_at(at->err, given->where,
                 "the API server would refuse this pod; name a PriorityClass in priorityClassName instead",
                 "%s is %s, but the pod's priority class gives %s", key, field_text(given, "", at->err), computed);
    doc_put(at->spec, key, doc_new_scalar(at->arena, computed, at->pod->where));
}

static void apply_priority(struct admission_context *at)
{
    const char *name = field_text(doc_get(at->spec, "priorityClassName"), "", at->err);
    const struct doc *class =
        *name ? find_named(at->admission->priority_classes.items, at->admission->priority_classes.count, name)
              : default_priority_class(at);
    int64_t value = class_value(at, class);
    if (strcmp(name, "system-cluster-critical") == 0)
        value = 2000000000;
    else if (strcmp(name, "system-node-critical") == 0)
        value = 2000001000;
    else if (*name && !class)
        return;
    if (!*name && class)
        doc_put(at->spec, "priorityClassName", doc_copy(at->arena, doc_at(class, "metadata.name")));
    set_computed_field(at, "priority", FORMAT("%" G_GINT64_FORMAT, value));
    set_computed_field(at, "preemptionPolicy",
                       field_text(doc_get(class, "preemptionPolicy"), "PreemptLowerPriority", at->err));
}

static void add_default_toleration(struct admission_context *at, const char *key)
{
    DOC_EACH (toleration, doc_get(at->spec, "tolerations"))
        if (g_strv_contains(NAMES("", key), doc_text_at(toleration, "key")) &&
            g_strv_contains(NAMES("", "NoExecute"), doc_text_at(toleration, "effect")))
            return;
    struct doc *toleration = doc_append(doc_ensure(at->arena, at->spec, "tolerations", DOC_LIST), NULL,
                                        doc_new(at->arena, DOC_MAP, at->pod->where));
    for (const char *const *pair =
             NAMES("key", key, "operator", "Exists", "effect", "NoExecute", "tolerationSeconds", "300");
         *pair; pair += 2)
        doc_append(toleration, pair[0], doc_new_scalar(at->arena, pair[1], at->pod->where));
}

static void apply_runtime_class(struct admission_context *at)
{
    const char *name = field_text(doc_get(at->spec, "runtimeClassName"), "", at->err);
    if (!*name)
        return;
    const struct doc *class =
        find_named(at->admission->runtime_classes.items, at->admission->runtime_classes.count, name);
    if (doc_at(class, "overhead.podFixed"))
        doc_put(at->spec, "overhead", doc_copy(at->arena, doc_at(class, "overhead.podFixed")));
    DOC_EACH (label, field_map(doc_at(class, "scheduling.nodeSelector"), at->err)) {
        struct doc *selector = doc_ensure(at->arena, at->spec, "nodeSelector", DOC_MAP);
        const struct doc *own = doc_get(selector, label->key);
        if (own && g_strcmp0(own->text, label->text) != 0)
            error_at(at->err, own->where, "the API server would refuse this pod; make the two agree",
                     "the nodeSelector's %s conflicts with the RuntimeClass's", label->key);
        doc_put(selector, label->key, doc_copy(at->arena, label));
    }
    DOC_EACH (toleration, field_list(doc_at(class, "scheduling.tolerations"), at->err))
        doc_append(doc_ensure(at->arena, at->spec, "tolerations", DOC_LIST), NULL, doc_copy(at->arena, toleration));
}

const struct doc *admit_pod(const struct admission *admission, const struct doc *pod, struct arena *arena,
                            struct error *err)
{
    struct admission_context at = {admission, doc_copy(arena, pod), NULL, arena, err};
    at.spec = doc_ensure(arena, at.pod, "spec", DOC_MAP);
    EACH_CONTAINER (container, at.spec)
        fill_missing(&at, container, "requests", doc_at(container, "resources.limits"));
    default_pod_level_resources(&at);
    default_host_ports(&at);
    apply_limit_ranges(&at);
    apply_priority(&at);
    add_default_toleration(&at, "node.kubernetes.io/not-ready");
    add_default_toleration(&at, "node.kubernetes.io/unreachable");
    apply_runtime_class(&at);
    return at.pod;
}
