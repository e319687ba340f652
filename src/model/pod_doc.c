/* Reduces pod documents to the fields that scheduling reads, and edits them. */
#include "model/pod_doc.h"

#include "model/alibaba_gpus.h"
#include "model/gang_spec.h"
#include "model/labels.h"
#include "text/field.h"

/* Copies the list at `key`, keeping only `keys` of each item. An item that has fewer than `wanted` of those keys is
 * dropped. */
static void copy_items(struct arena *arena, struct doc *to, const struct doc *from, const char *key,
                       const char *const *keys, size_t wanted, struct error *err)
{
    DOC_EACH (item, field_list(doc_get(from, key), err)) {
        struct doc *copy = doc_new(arena, DOC_MAP, item->where);
        doc_copy_keys(arena, copy, field_map(item, err), keys);
        if (doc_count(copy) >= wanted)
            doc_append(doc_ensure(arena, to, key, DOC_LIST), NULL, copy);
    }
}

static void reduce_spec(struct arena *arena, struct doc *to, const struct doc *spec, bool is_checked, struct error *err)
{
    static const char *const whole[] = {"activeDeadlineSeconds",
                                        "affinity",
                                        "hostNetwork",
                                        "nodeName",
                                        "nodeSelector",
                                        "overhead",
                                        "preemptionPolicy",
                                        "priority",
                                        "priorityClassName",
                                        "resourceClaims",
                                        "resources",
                                        "runtimeClassName",
                                        "schedulerName",
                                        "schedulingGates",
                                        "terminationGracePeriodSeconds",
                                        "tolerations",
                                        "topologySpreadConstraints",
                                        NULL};
    static const char *const container_keys[] = {"name", "image", "resources", "ports", "restartPolicy", NULL};
    refuse_misspelt_keys(is_checked ? NULL : spec, whole, NAMES("hostUsers", "schedulingGroup"), err);
    doc_copy_keys(arena, to, spec, whole);
    for (const char *const *key = NAMES("initContainers", "containers"); *key; key++) {
        DOC_EACH (container, field_list(doc_get(spec, *key), err))
            refuse_misspelt_keys(is_checked ? NULL : container, NAMES("resources"), container_keys, err);
        copy_items(arena, to, spec, *key, container_keys, 0, err);
    }
    copy_items(arena, to, spec, "volumes",
               NAMES("name", "persistentVolumeClaim", "ephemeral", "awsElasticBlockStore", "gcePersistentDisk",
                     "azureDisk", "cinder", "portworxVolume", "iscsi", "rbd", "image"),
               2, err);
}

/* Keeps the emptyDir and hostPath volumes, but only their kind and medium: it is enough to know that the pod has
 * one, and whether it is in memory. Volumes that the pod declares safe to evict are left out. */
static void reduce_local_volumes(struct arena *arena, struct doc *to, const struct doc *pod)
{
    const struct doc *exempt = annotation_of(pod, ANNOTATION_SAFE_TO_EVICT "-local-volumes");
    g_auto(GStrv) names = g_strsplit(exempt && exempt->text ? exempt->text : "", ",", -1);
    DOC_EACH (volume, doc_at(pod, "spec.volumes")) {
        const char *kind = doc_get(volume, "hostPath") ? "hostPath" : "emptyDir";
        if (!doc_get(volume, kind) || g_strv_contains((const char *const *)names, doc_text_at(volume, "name")))
            continue;
        struct doc *list = doc_ensure(arena, doc_ensure(arena, to, "spec", DOC_MAP), "volumes", DOC_LIST);
        struct doc *copy = doc_append(list, NULL, doc_new(arena, DOC_MAP, volume->where));
        doc_copy_keys(arena, doc_ensure(arena, copy, kind, DOC_MAP), doc_get(volume, kind), NAMES("medium"));
    }
}

static void reduce_resize_status(struct arena *arena, struct doc *to, const struct doc *status, struct error *err)
{
    for (const char *const *key = NAMES("initContainerStatuses", "containerStatuses"); *key; key++)
        copy_items(arena, to, status, *key, NAMES("name", "resources", "allocatedResources"), 2, err);
    DOC_EACH (condition, field_list(doc_get(status, "conditions"), err))
        if (doc_text_is(condition, "type", "PodResizePending"))
            doc_copy_keys(arena,
                          doc_append(doc_ensure(arena, to, "conditions", DOC_LIST), NULL,
                                     doc_new(arena, DOC_MAP, condition->where)),
                          condition, NAMES("type", "reason"));
}

const char *const pod_doc_annotations[] = {
    ANNOTATION_MIRROR,         ANNOTATION_DELETION_COST,  ANNOTATION_SAFE_TO_EVICT,
    ANNOTATION_DESCHEDULE,     ANNOTATION_GROUP,          ANNOTATION_VOLCANO_GROUP,
    ANNOTATION_QUEUE,          ANNOTATION_DO_NOT_DISRUPT, ANNOTATION_PREFER_NO_EVICTION,
    ANNOTATION_DAEMON_SET_POD, ANNOTATION_SCALE_UP_DELAY, NULL};

struct doc *pod_doc_reduce(struct arena *arena, const struct doc *pod, bool is_template, struct error *err)
{
    struct doc *copy = doc_new(arena, DOC_MAP, pod->where);
    const struct doc *metadata = field_map(doc_get(pod, "metadata"), err);
    struct doc *kept = doc_ensure(arena, copy, "metadata", DOC_MAP);
    doc_copy_keys(arena, kept, metadata, NAMES("namespace", "labels"));
    copy_items(arena, kept, metadata, "ownerReferences", NAMES("kind", "name", "uid", "controller"), 0, err);
    for (const char *const *key = pod_doc_annotations; *key; key++)
        if (annotation_of(pod, *key))
            doc_copy_keys(arena, doc_ensure(arena, kept, "annotations", DOC_MAP), doc_get(metadata, "annotations"),
                          NAMES(*key));
    if (!doc_first(doc_at(pod, "spec.containers")))
        error_at(err, pod->where, "list them under spec.containers; check the spelling and the indentation",
                 "the pod has no containers");
    reduce_spec(arena, doc_ensure(arena, copy, "spec", DOC_MAP), doc_get(pod, "spec"), doc_get(metadata, "uid"), err);
    reduce_local_volumes(arena, copy, pod);
    alibaba_gpus_read_pod(arena, copy, pod, err);
    if (is_template && annotation_of(pod, ANNOTATION_TEMPLATE_OF))
        doc_append(copy, "template", doc_copy(arena, annotation_of(pod, ANNOTATION_TEMPLATE_OF)));
    if (!is_template || doc_get(copy, "template"))
        reduce_resize_status(arena, doc_ensure(arena, copy, "status", DOC_MAP), doc_get(pod, "status"), err);
    if ((!is_template && *doc_text_at(metadata, "uid")) || annotation_of(pod, ANNOTATION_ADMITTED))
        doc_append(copy, "admitted", doc_new_scalar(arena, "true", pod->where));
    if (annotation_of(pod, ANNOTATION_DEFAULTED))
        doc_append(copy, "defaulted", doc_new_scalar(arena, "true", pod->where));
    if (is_template || doc_get(copy, "admitted"))
        doc_append(copy, "ownerExists", doc_new_scalar(arena, "true", pod->where));
    return copy;
}

struct doc *pod_doc_keep_annotations(struct read_context *in, struct arena *arena, struct doc *reduced,
                                     const struct doc *pod)
{
    label_set annotations = annotations_read(in, pod);
    FOR_EACH (annotation, annotations)
        pod_doc_annotate(arena, reduced, annotation->key, annotation->value);
    return reduced;
}

struct doc *pod_doc_blank(struct arena *arena, struct where where)
{
    struct doc *pod = doc_new(arena, DOC_MAP, where);
    doc_append(doc_ensure(arena, doc_ensure(arena, pod, "spec", DOC_MAP), "containers", DOC_LIST), NULL,
               doc_new(arena, DOC_MAP, where));
    return pod;
}

void pod_doc_set(struct arena *arena, struct doc *pod, const char *section, const char *key, const char *text)
{
    doc_put(doc_ensure(arena, pod, section, DOC_MAP), key, doc_new_string(arena, text, pod->where));
}

void pod_doc_require_label(struct arena *arena, struct doc *pod, const char *key, const char *const *values)
{
    struct doc *at = pod;
    for (const char *const *step =
             NAMES("spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution");
         *step; step++)
        at = doc_ensure(arena, at, *step, DOC_MAP);
    struct doc *terms = doc_ensure(arena, at, "nodeSelectorTerms", DOC_LIST);
    if (!terms->first)
        doc_append(terms, NULL, doc_new(arena, DOC_MAP, pod->where));
    for (struct doc *term = terms->first; term; term = term->next) {
        struct doc *expression = doc_append(doc_ensure(arena, term, "matchExpressions", DOC_LIST), NULL,
                                            doc_new(arena, DOC_MAP, pod->where));
        doc_append(expression, "key", doc_new_string(arena, key, pod->where));
        doc_append(expression, "operator", doc_new_string(arena, "In", pod->where));
        for (const char *const *value = values; *value; value++)
            doc_append(doc_ensure(arena, expression, "values", DOC_LIST), NULL,
                       doc_new_string(arena, *value, pod->where));
    }
}

symbol pod_doc_extract_pinned_node(struct read_context *in, struct doc *pod)
{
    static const char key[] = "requiredDuringSchedulingIgnoredDuringExecution";
    struct doc *affinity = (struct doc *)doc_at(pod, "spec.affinity.nodeAffinity");
    const struct doc *terms = doc_get(doc_get(affinity, key), "nodeSelectorTerms"),
                     *fields = doc_get(doc_first(terms), "matchFields");
    const struct doc *names = doc_get(doc_first(fields), "values");
    if (doc_count(names) != 1 || doc_count(fields) != 1 || doc_count(terms) != 1 || doc_count(terms->first) != 1 ||
        !doc_text_is(fields->first, "operator", "In") || !doc_text_is(controller_of(in, pod), "kind", "DaemonSet"))
        return NULL;
    doc_remove(affinity, key);
    return read_symbol(in, names->first);
}

void pod_doc_set_owner(struct arena *arena, struct doc *pod, const char *kind, const char *name)
{
    struct doc *references =
        doc_put(doc_ensure(arena, pod, "metadata", DOC_MAP), "ownerReferences", doc_new(arena, DOC_LIST, pod->where));
    struct doc *reference = doc_append(references, NULL, doc_new(arena, DOC_MAP, pod->where));
    doc_append(reference, "kind", doc_new_string(arena, kind, pod->where));
    doc_append(reference, "name", doc_new_string(arena, name, pod->where));
    doc_append(reference, "controller", doc_new_scalar(arena, "true", pod->where));
}

void pod_doc_annotate(struct arena *arena, struct doc *object, const char *key, const char *text)
{
    pod_doc_set(arena, doc_ensure(arena, object, "metadata", DOC_MAP), "annotations", key, text);
}
