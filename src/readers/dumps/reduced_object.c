/* Reduces Kubernetes objects by lists of the keys to keep. The same lists serve every kind. */
#include "readers/dumps/reduced_object.h"

#include "model/pod_doc.h"
#include "readers/dumps/found_workloads.h"
#include "readers/dumps/kinds.h"

static const char *const kept_annotations[] = {ANNOTATION_DURATION,
                                               ANNOTATION_HASH_OFFSET,
                                               "deployment.kubernetes.io/revision",
                                               "pv.kubernetes.io/bind-completed",
                                               "storage.alpha.kubernetes.io/migrated-plugins",
                                               "storageclass.beta.kubernetes.io/is-default-class",
                                               "storageclass.kubernetes.io/is-default-class",
                                               "volume.beta.kubernetes.io/storage-class",
                                               "volume.kubernetes.io/selected-node",
                                               NULL};

static const char *const kept_at_top[] = {"allowedTopologies",
                                          "capacity",
                                          "globalDefault",
                                          "maximumVolumeSize",
                                          "nodeTopology",
                                          "overhead",
                                          "preemptionPolicy",
                                          "provisioner",
                                          "scheduling",
                                          "storageClassName",
                                          "value",
                                          "volumeBindingMode",
                                          NULL};

static const char *const kept_in_spec[] = {"accessModes",
                                           "activeDeadlineSeconds",
                                           "attachRequired",
                                           "backoffLimit",
                                           "backoffLimitPerIndex",
                                           "behavior",
                                           "maxReplicas",
                                           "metrics",
                                           "minReplicas",
                                           "scaleTargetRef",
                                           "targetCPUUtilizationPercentage",
                                           "capacity",
                                           "claimRef",
                                           "completions",
                                           "concurrencyPolicy",
                                           "drivers",
                                           "limits",
                                           "maxFailedIndexes",
                                           "maxUnavailable",
                                           "minAvailable",
                                           "minReadySeconds",
                                           "nodeAffinity",
                                           "nodeName",
                                           "ordinals",
                                           "parallelism",
                                           "paused",
                                           "podFailurePolicy",
                                           "podManagementPolicy",
                                           "podReplacementPolicy",
                                           "replicas",
                                           "resources",
                                           "schedule",
                                           "selector",
                                           "source",
                                           "startingDeadlineSeconds",
                                           "storageCapacity",
                                           "storageClassName",
                                           "strategy",
                                           "successPolicy",
                                           "suspend",
                                           "timeZone",
                                           "ttlSecondsAfterFinished",
                                           "unhealthyPodEvictionPolicy",
                                           "updateStrategy",
                                           "volumeAttributesClassName",
                                           "volumeMode",
                                           "volumeName",
                                           "minMember",
                                           "minResources",
                                           "scheduleTimeoutSeconds",
                                           "queue",
                                           "priorityClassName",
                                           "weight",
                                           "priority",
                                           "capability",
                                           "guarantee",
                                           "min",
                                           "max",
                                           "hard",
                                           "scopes",
                                           "scopeSelector",
                                           NULL};

static void drop_if_empty(struct doc *map, const char *key)
{
    const struct doc *child = doc_get(map, key);
    if (child && !child->first)
        doc_remove(map, key);
}

/* Copies the listed `keys` of the map `from[key]` to `to[key]`, and leaves no empty map behind. */
static void copy_part(struct arena *arena, struct doc *to, const struct doc *from, const char *key,
                      const char *const *keys)
{
    doc_copy_keys(arena, doc_ensure(arena, to, key, DOC_MAP), doc_get(from, key), keys);
    drop_if_empty(to, key);
}

struct doc *pod_doc_restore(struct arena *arena, const struct doc *reduced)
{
    struct doc *pod = doc_copy(arena, reduced);
    for (const char *const *key = NAMES("admitted", "ownerExists", "template"); *key; key++)
        doc_remove(pod, *key);
    drop_if_empty(pod, "status");
    return pod;
}

static void reduce_into(struct arena *arena, struct doc *copy, const struct doc *object, struct error *err)
{
    const struct doc *spec = doc_get(object, "spec");
    struct doc *metadata = doc_ensure(arena, copy, "metadata", DOC_MAP);
    doc_copy_keys(arena, metadata, doc_get(object, "metadata"),
                  NAMES("name", "namespace", "uid", "labels", "ownerReferences", "deletionTimestamp"));
    copy_part(arena, metadata, doc_get(object, "metadata"), "annotations", kept_annotations);
    drop_if_empty(copy, "metadata");
    doc_copy_keys(arena, copy, object, kept_at_top);
    struct doc *kept = doc_ensure(arena, copy, "spec", DOC_MAP);
    doc_copy_keys(arena, kept, spec, kept_in_spec);
    for (const char *const *source =
             NAMES("csi", "awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder", "portworxVolume");
         *source; source++)
        copy_part(arena, kept, spec, *source, NAMES("driver", "volumeHandle", "volumeID", "pdName", "diskURI"));
    DOC_EACH (claim, doc_get(spec, "volumeClaimTemplates"))
        reduce_into(arena,
                    doc_append(doc_ensure(arena, kept, "volumeClaimTemplates", DOC_LIST), NULL,
                               doc_new(arena, DOC_MAP, claim->where)),
                    claim, err);
    if (doc_get(spec, "jobTemplate"))
        reduce_into(arena, doc_ensure(arena, kept, "jobTemplate", DOC_MAP), doc_get(spec, "jobTemplate"), err);
    if (doc_get(spec, "template"))
        doc_put(kept, "template", pod_doc_restore(arena, pod_doc_reduce(arena, doc_get(spec, "template"), true, err)));
    drop_if_empty(copy, "spec");
    copy_part(arena, copy, object, "status",
              NAMES("phase", "succeeded", "completionTime", "updateRevision", "disruptionsAllowed", "disruptedPods"));
    if (doc_text_is(copy, "kind", "HorizontalPodAutoscaler"))
        copy_part(arena, copy, object, "status",
                  NAMES("currentReplicas", "currentMetrics", "currentCPUUtilizationPercentage"));
    if (doc_text_is(copy, "kind", "PodDisruptionBudget")) {
        copy_part(arena, copy, object, "metadata", NAMES("generation"));
        copy_part(arena, copy, object, "status", NAMES("observedGeneration", "conditions"));
    }
    if (doc_text_is(copy, "kind", "ResourceQuota"))
        copy_part(arena, copy, object, "status", NAMES("used"));
    if (doc_text_is(copy, "kind", "Job"))
        copy_part(arena, copy, object, "status",
                  NAMES("conditions", "startTime", "failed", "completedIndexes", "failedIndexes"));
    if (doc_text_is(copy, "kind", "CronJob"))
        copy_part(arena, copy, object, "status", NAMES("lastScheduleTime", "lastSuccessfulTime"));
}

struct doc *object_keep(struct read_context *in, struct arena *arena, const struct doc *object, const char *kind)
{
    const struct object_kind *module_kind = module_kind_of(in->catalog, object, kind);
    if (g_strv_contains(device_kinds, kind)) {
        struct doc *copy = doc_copy(arena, object);
        doc_put(copy, "kind", doc_new_string(arena, kind, object->where));
        return copy;
    }
    return module_kind && module_kind->fields ? doc_copy(arena, object) : object_reduce(arena, object, kind, in->err);
}

struct doc *object_reduce(struct arena *arena, const struct doc *object, const char *kind, struct error *err)
{
    struct doc *copy = doc_new(arena, DOC_MAP, object->where);
    doc_copy_keys(arena, copy, object, NAMES("apiVersion"));
    doc_append(copy, "kind", doc_new_string(arena, kind, object->where));
    reduce_into(arena, copy, object, err);
    if (strcmp(kind, "PodTemplate") == 0 && template_of(object, kind)) {
        struct doc *template = doc_put(
            copy, "template", pod_doc_restore(arena, pod_doc_reduce(arena, template_of(object, kind), true, err)));
        if (annotation_of(template_of(object, kind), ANNOTATION_ADMITTED))
            pod_doc_annotate(arena, template, ANNOTATION_ADMITTED, "true");
    }
    return copy;
}

struct doc *finished_pod_reduce(struct arena *arena, const struct doc *pod)
{
    struct doc *copy = doc_new(arena, DOC_MAP, pod->where);
    doc_append(copy, "kind", doc_new_string(arena, "Pod", pod->where));
    copy_part(arena, copy, pod, "metadata", NAMES("name", "namespace", "ownerReferences"));
    copy_part(arena, copy, pod, "status", NAMES("phase", "startTime"));
    struct doc *statuses = doc_ensure(arena, doc_ensure(arena, copy, "status", DOC_MAP), "containerStatuses", DOC_LIST);
    DOC_EACH (status, doc_at(pod, "status.containerStatuses"))
        copy_part(arena,
                  doc_ensure(arena, doc_append(statuses, NULL, doc_new(arena, DOC_MAP, pod->where)), "state", DOC_MAP),
                  doc_get(status, "state"), "terminated", NAMES("finishedAt"));
    return copy;
}
