#include "input/manifests.h"

#include "base/clock.h"
#include "base/hash.h"
#include "model/pod_doc.h"
#include "text/doc_reader.h"
#include "text/time_text.h"

#define KUBERNETES_VERSION "v1.34."

static const char *const workload_kinds[] = {
    "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job", "CronJob", NULL};
static const char *const other_kinds[] = {"Node",
                                          "Pod",
                                          "PodTemplate",
                                          "Namespace",
                                          "Service",
                                          "PodDisruptionBudget",
                                          "PriorityClass",
                                          "RuntimeClass",
                                          "LimitRange",
                                          "PersistentVolume",
                                          "PersistentVolumeClaim",
                                          "StorageClass",
                                          "CSINode",
                                          "CSIDriver",
                                          "CSIStorageCapacity",
                                          "VolumeAttachment",
                                          NULL};

static void read_node(struct manifests *manifests, const struct doc *object)
{
    const char *version = doc_text_at(object, "status.nodeInfo.kubeletVersion");
    vec_push(&manifests->objects->nodes, node_spec_read(manifests->in, object));
    if (*version && !g_str_has_prefix(version, KUBERNETES_VERSION))
        notices_add_once(manifests->in->notices, "version",
                         "%s: the cluster runs Kubernetes %s, but podsim decides as kube-scheduler 1.34 does",
                         object->where.file, version);
}

/* Replicas share one document, so a dump takes memory by its workloads and not by its pods. */
static const struct doc *keep_once(struct manifests *manifests, const struct doc *reduced)
{
    uint64_t content = doc_hash(0, reduced);
    const struct doc *kept = map_get(&manifests->reduced_docs, content);
    if (!kept)
        map_put(&manifests->reduced_docs, content, kept = doc_copy(&manifests->in->catalog->arena, reduced));
    return kept;
}

static int64_t read_time_s(struct reading *in, const struct doc *value)
{
    int64_t time_us = 0;
    const char *text = field_text(value, NULL, in->err);
    if (text && date_parse(text, &(enum date_order){DATE_ORDER_UNKNOWN}, &time_us) != DATE_READ)
        error_at(in->err, value->where, "write it like 2026-01-31T09:30:00Z", "bad %s '%s'", value->key, text);
    return time_us / SECOND_US;
}

static void read_pod(struct manifests *manifests, const struct doc *object)
{
    struct reading *in = manifests->in;
    if (!manifests->keeps_node_names &&
        g_strv_contains(NAMES("Succeeded", "Failed"), doc_text_at(object, "status.phase")))
        return;
    struct arena scratch = {0};
    struct doc *reduced = pod_doc_reduce(&scratch, object, false, in->err);
    if (!manifests->keeps_node_names)
        doc_remove(doc_ensure(&scratch, reduced, "spec", DOC_MAP), "nodeName");
    const char *name = doc_text_at(object, "metadata.name"), *prefix = doc_text_at(object, "metadata.generateName");
    struct listed_pod pod = {
        .name = *name ? arena_text(&in->catalog->arena, name, strlen(name))
                      : arena_format(&in->catalog->arena, "%s%zu", *prefix ? prefix : "pod-",
                                     manifests->objects->pods.count + 1),
        .reduced = keep_once(manifests, reduced),
        .node = read_symbol(in, doc_at(object, "spec.nodeName")),
        .nominated_node = read_symbol(in, doc_at(object, "status.nominatedNodeName")),
        .start_time_s = read_time_s(in, doc_at(object, "status.startTime")),
        .grace_left_us = -1,
        .where = object->where,
    };
    if (doc_at(object, "metadata.deletionTimestamp"))
        pod.grace_left_us = field_integer(doc_at(object, "metadata.deletionGracePeriodSeconds"), 30, 0,
                                          TIME_LIMIT_US / SECOND_US, in->err) *
                            SECOND_US;
    DOC_EACH (condition, doc_at(object, "status.conditions"))
        pod.preempted |= doc_text_is(condition, "type", "DisruptionTarget") &&
                         doc_text_is(condition, "status", "True") &&
                         doc_text_is(condition, "reason", "PreemptionByScheduler");
    vec_push(&manifests->objects->pods, pod);
    arena_free(&scratch);
}

static symbol name_of(struct manifests *manifests, const struct doc *object)
{
    return read_symbol(manifests->in, field_required(object, "metadata.name", manifests->in->err));
}

static void read_template(struct manifests *manifests, const struct doc *object, symbol kind)
{
    struct reading *in = manifests->in;
    const struct doc *body = doc_at(object, strcmp(kind, "PodTemplate") == 0 ? "template"
                                            : strcmp(kind, "CronJob") == 0   ? "spec.jobTemplate.spec.template"
                                                                             : "spec.template");
    if (!field_map(body, in->err))
        return;
    struct pod_template template = {kind, read_namespace(in, object), name_of(manifests, object),
                                    pod_doc_reduce(&in->catalog->arena, body, true, in->err)};
    vec_push(&manifests->objects->templates, template);
}

static void read_group(struct manifests *manifests, const struct doc *object, symbol kind)
{
    struct reading *in = manifests->in;
    const struct doc *selector = doc_at(object, "spec.selector");
    bool plain = g_strv_contains(NAMES("Service", "ReplicationController"), kind);
    if (!selector && strcmp(kind, "Service") != 0) {
        selector = doc_at(object, "spec.template.metadata.labels");
        plain = true;
    }
    if (selector)
        vec_push(&manifests->objects->groups,
                 (struct pod_group){kind, read_namespace(in, object), name_of(manifests, object),
                                    (plain ? selector_read_map : selector_read)(in, selector)});
}

static void read_budget(struct manifests *manifests, const struct doc *object)
{
    struct reading *in = manifests->in;
    struct budget budget = {
        .namespace = read_namespace(in, object),
        .name = name_of(manifests, object),
        .selector = selector_read(in, doc_at(object, "spec.selector")),
        .disruptions_allowed =
            (int32_t)field_integer(doc_at(object, "status.disruptionsAllowed"), 0, 0, INT32_MAX, in->err),
    };
    VEC(symbol) disrupted = {0};
    DOC_EACH (pod, field_map(doc_at(object, "status.disruptedPods"), in->err))
        vec_push(&disrupted, catalog_intern(in->catalog, pod->key));
    arena_keep(&in->catalog->arena, &budget.disrupted_pods, &disrupted);
    vec_push(&manifests->objects->budgets, budget);
}

static void read_of_kind(struct manifests *manifests, const struct doc *object, symbol kind)
{
    struct reading *in = manifests->in;
    struct objects *objects = manifests->objects;
    struct arena *arena = &in->catalog->arena;
    if (g_strv_contains(workload_kinds, kind) || strcmp(kind, "PodTemplate") == 0)
        read_template(manifests, object, kind);
    if (g_strv_contains(NAMES("Service", "ReplicaSet", "StatefulSet", "ReplicationController"), kind)) {
        read_group(manifests, object, kind);
    } else if (strcmp(kind, "Node") == 0) {
        read_node(manifests, object);
    } else if (strcmp(kind, "Pod") == 0) {
        read_pod(manifests, object);
    } else if (strcmp(kind, "PodDisruptionBudget") == 0) {
        read_budget(manifests, object);
    } else if (strcmp(kind, "Namespace") == 0) {
        label_set labels = labels_read(in, doc_at(object, "metadata.labels"));
        map_put(&objects->namespace_labels, (uintptr_t)name_of(manifests, object),
                arena_copy(arena, &labels, sizeof labels));
    } else if (strcmp(kind, "PriorityClass") == 0) {
        vec_push(&objects->admission.priority_classes, doc_copy(arena, object));
    } else if (strcmp(kind, "RuntimeClass") == 0) {
        vec_push(&objects->admission.runtime_classes, doc_copy(arena, object));
    } else if (strcmp(kind, "LimitRange") == 0) {
        vec_push(&objects->admission.limit_ranges, doc_copy(arena, object));
    } else {
        storage_read_object(in, &objects->storage, kind, object);
    }
}

/* Some tools leave `kind` out. */
static const char *kind_of(const struct doc *object)
{
    if (doc_get(object, "kind"))
        return doc_text_at(object, "kind");
    if (doc_at(object, "spec.containers"))
        return "Pod";
    return doc_at(object, "status.allocatable") || doc_at(object, "status.nodeInfo") ? "Node" : "";
}

/* A custom resource may have the same kind as one of Kubernetes' own. */
static bool is_built_in(const struct doc *object)
{
    const char *version = doc_text_at(object, "apiVersion");
    return !strchr(version, '.') || strstr(version, ".k8s.io/");
}

/* Overlapping dumps repeat objects. Two different objects of one name are a mistake. */
static bool is_repeat(struct manifests *manifests, const struct doc *object, const char *kind)
{
    const char *name = doc_text_at(object, "metadata.name"), *uid = doc_text_at(object, "metadata.uid");
    uint64_t key = hash_text(hash_text((uintptr_t)read_namespace(manifests->in, object), kind), name);
    uint64_t content = (*uid ? hash_text(0, uid) : doc_hash(0, object)) | 1,
             earlier = GPOINTER_TO_SIZE(map_get(&manifests->seen, key));
    if (!*name || manifests->keeps_node_names)
        return false;
    if (earlier && earlier != content)
        error_at(manifests->in->err, object->where, "remove or rename one of them",
                 "there is already another %s called %s", kind, name);
    map_put(&manifests->seen, key, GSIZE_TO_POINTER(content));
    return earlier;
}

static void refuse_misspelt_kind(const struct doc *object, const char *kind, const char *const *known,
                                 struct error *err)
{
    const char *nearest = nearest_name(kind, known);
    if (nearest && labs((long)strlen(nearest) - (long)strlen(kind)) <= 1 &&
        g_ascii_tolower(*nearest) == g_ascii_tolower(*kind) && strcmp(kind, "Role") != 0)
        error_unknown(err, doc_get(object, "kind")->where, "kind", kind, known);
}

static void read_object(void *context, const struct doc *object, struct error *err)
{
    struct manifests *manifests = context;
    const char *kind = kind_of(object);
    manifests->documents++;
    if (object->kind != DOC_MAP) {
        error_at(err, object->where, "give JSON or YAML as kubectl writes it; a trace goes with --trace",
                 "this is not a Kubernetes object");
    } else if (!*kind) {
        if (doc_get(object, "metadata") || doc_get(object, "spec"))
            notices_add_once(manifests->in->notices, "no kind",
                             "%s:%d: objects without a kind are left out, unless they are clearly nodes or pods",
                             object->where.file, object->where.line);
        else
            error_at(err, object->where, "objects have a kind and metadata; a scenario file goes without a flag",
                     "this is not a Kubernetes object");
    } else if (!is_built_in(object)) {
        return;
    } else if (!g_strv_contains(workload_kinds, kind) && !g_strv_contains(other_kinds, kind)) {
        refuse_misspelt_kind(object, kind, workload_kinds, err);
        refuse_misspelt_kind(object, kind, other_kinds, err);
    } else if (!is_repeat(manifests, object, kind)) {
        read_of_kind(manifests, object, catalog_intern(manifests->in->catalog, kind));
    }
}

void manifests_read(struct manifests *manifests, struct source *source)
{
    size_t before = manifests->documents;
    doc_read_each(source, read_object, manifests, manifests->in->err);
    if (manifests->documents == before)
        notices_add_once(manifests->in->notices, "no objects", "%s holds no objects", source_where(source).file);
}

void manifests_finish(struct manifests *manifests, const struct objects *cluster)
{
    FOR_EACH (pod, manifests->objects->pods)
        if (!failed(manifests->in->err))
            pod->spec = pod_spec_intern(manifests->in, cluster, pod->reduced);
    map_free(&manifests->seen);
    map_free(&manifests->reduced_docs);
}

struct doc *template_pod_doc(struct arena *arena, const struct pod_template *template, const char *namespace)
{
    struct doc *pod = doc_copy(arena, template->reduced);
    pod_doc_set(arena, pod, "metadata", "namespace", namespace ? namespace : template->namespace);
    doc_put(pod, "template", doc_new_string(arena, FORMAT("%s/%s", template->kind, template->name), pod->where));
    return pod;
}
