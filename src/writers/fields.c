/* The tables of the fields that `podsim convert` may write. When a reader in src/model or src/readers learns a new
 * field, add it here and to scripts/record.sh.
 *
 * PARTS(key, ...) is a map with the listed fields, and LIKE(key, table) is a map with the fields of a named table.
 * ALL_OF(table) includes a table's fields in place. */
#include "writers/fields.h"

#include "model/devices/resource_claim.h"
#include "model/gang_spec.h"
#include "model/pod_doc.h"
#include "readers/dumps/found_workloads.h"

/* clang-format off */
#define NAME(key) {key, FIELD_NAME}
#define VALUE(key) {key, FIELD_VALUE}
#define PRESENCE(key) {key, FIELD_PRESENCE}
#define LABELS(key) {key, FIELD_LABELS}
#define AMOUNTS(key) {key, FIELD_AMOUNTS}
#define LIKE(key, table) {key, FIELD_PARTS, table}
#define PARTS FIELD_MAP
#define ALL_OF(table) LIKE(NULL, table)
#define TABLE(name, ...) static const struct field name[] = {__VA_ARGS__, {0}}
#define KIND(name, ...) PARTS(name, {"apiVersion", FIELD_VERSION}, VALUE("kind"), __VA_ARGS__)

TABLE(identity, NAME("name"), NAME("namespace"));
TABLE(owner, VALUE("kind"), NAME("name"), NAME("uid"), VALUE("controller"));
TABLE(condition, VALUE("type"), VALUE("status"), VALUE("reason"));
TABLE(requirement, NAME("key"), VALUE("operator"), NAME("values"));
TABLE(selector, LABELS("matchLabels"), LIKE("matchExpressions", requirement));
TABLE(node_term, LIKE("matchExpressions", requirement), LIKE("matchFields", requirement));
TABLE(node_terms, LIKE("nodeSelectorTerms", node_term));
TABLE(toleration, NAME("key"), VALUE("operator"), NAME("value"), VALUE("effect"), VALUE("tolerationSeconds"));
TABLE(resources, AMOUNTS("requests"), AMOUNTS("limits"));

TABLE(volume_terms, NAME("storageClassName"), NAME("volumeAttributesClassName"), VALUE("volumeMode"),
      VALUE("accessModes"));
TABLE(claim,
      PARTS("metadata", ALL_OF(identity), NAME("uid"), VALUE("deletionTimestamp"),
            PARTS("annotations", NAME("volume.beta.kubernetes.io/storage-class"),
                  NAME("volume.kubernetes.io/selected-node"), PRESENCE("pv.kubernetes.io/bind-completed"),
                  PRESENCE(ANNOTATION_OUTLIVES_POD))),
      PARTS("spec", ALL_OF(volume_terms), NAME("volumeName"), LIKE("selector", selector),
            PARTS("resources", AMOUNTS("requests"))),
      PARTS("status", VALUE("phase")));
TABLE(cloud_disks, PARTS("awsElasticBlockStore", NAME("volumeID")),
      PARTS("gcePersistentDisk", NAME("pdName"), VALUE("readOnly")), PARTS("azureDisk", NAME("diskURI")),
      PARTS("cinder", NAME("volumeID")), PARTS("portworxVolume", NAME("volumeID")));
TABLE(volume, NAME("name"), ALL_OF(cloud_disks), PARTS("persistentVolumeClaim", NAME("claimName")),
      PARTS("ephemeral", LIKE("volumeClaimTemplate", claim)), PARTS("iscsi", NAME("iqn"), VALUE("readOnly")),
      PARTS("rbd", NAME("image"), NAME("pool"), NAME("monitors"), VALUE("readOnly")),
      PARTS("emptyDir", VALUE("medium")), PARTS("hostPath", {0}), PARTS("image", NAME("reference")));

TABLE(pod_term, LIKE("labelSelector", selector), LIKE("namespaceSelector", selector), NAME("namespaces"),
      NAME("topologyKey"), NAME("matchLabelKeys"), NAME("mismatchLabelKeys"));
TABLE(pod_affinity, LIKE("requiredDuringSchedulingIgnoredDuringExecution", pod_term),
      PARTS("preferredDuringSchedulingIgnoredDuringExecution", VALUE("weight"), LIKE("podAffinityTerm", pod_term)));
TABLE(node_affinity, LIKE("requiredDuringSchedulingIgnoredDuringExecution", node_terms),
      PARTS("preferredDuringSchedulingIgnoredDuringExecution", VALUE("weight"), LIKE("preference", node_term)));
TABLE(spread, VALUE("maxSkew"), NAME("topologyKey"), VALUE("whenUnsatisfiable"), LIKE("labelSelector", selector),
      VALUE("minDomains"), VALUE("nodeAffinityPolicy"), VALUE("nodeTaintsPolicy"), NAME("matchLabelKeys"));
TABLE(container, NAME("name"), NAME("image"), LIKE("resources", resources), VALUE("restartPolicy"),
      PARTS("ports", VALUE("containerPort"), VALUE("hostPort"), NAME("hostIP"), VALUE("protocol")));
TABLE(container_status, NAME("name"), LIKE("resources", resources), AMOUNTS("allocatedResources"),
      VALUE("ready"), VALUE("restartCount"),
      PARTS("state", PARTS("terminated", VALUE("finishedAt")), PARTS("waiting", VALUE("reason"))));
TABLE(pod_annotations, PRESENCE(ANNOTATION_MIRROR), VALUE(ANNOTATION_DELETION_COST), VALUE(ANNOTATION_SAFE_TO_EVICT),
      PRESENCE(ANNOTATION_DESCHEDULE), PRESENCE(ANNOTATION_PREFER_NO_EVICTION), NAME(ANNOTATION_GROUP), NAME(ANNOTATION_VOLCANO_GROUP), NAME(ANNOTATION_QUEUE),
      {ANNOTATION_DO_NOT_DISRUPT, FIELD_CHECKED}, VALUE("alibabacloud.com/gpu-count"), VALUE("alibabacloud.com/gpu-milli"),
      NAME("alibabacloud.com/gpu-card-model"), VALUE("alibabacloud.com/gpu-index"), PRESENCE(ANNOTATION_ADMITTED),
      VALUE(ANNOTATION_DAEMON_SET_POD), VALUE(ANNOTATION_SCALE_UP_DELAY),
      PRESENCE(ANNOTATION_DEFAULTED), NAME(ANNOTATION_TEMPLATE_OF));
TABLE(claim_source, NAME("resourceClaimName"), NAME("resourceClaimTemplateName"));
TABLE(pod,
      PARTS("metadata", ALL_OF(identity), NAME("generateName"), NAME("uid"), LABELS("labels"),
            LIKE("annotations", pod_annotations), LIKE("ownerReferences", owner), VALUE("creationTimestamp"),
            VALUE("deletionTimestamp"), VALUE("deletionGracePeriodSeconds")),
      PARTS("spec", LIKE("containers", container), LIKE("initContainers", container), LIKE("resources", resources),
            AMOUNTS("overhead"), LIKE("volumes", volume), NAME("nodeName"), LABELS("nodeSelector"),
            PARTS("affinity", LIKE("nodeAffinity", node_affinity), LIKE("podAffinity", pod_affinity),
                  LIKE("podAntiAffinity", pod_affinity)),
            LIKE("topologySpreadConstraints", spread), LIKE("tolerations", toleration), VALUE("hostNetwork"),
            VALUE("priority"), NAME("priorityClassName"), VALUE("preemptionPolicy"), NAME("runtimeClassName"),
            NAME("schedulerName"), PARTS("schedulingGates", PRESENCE("name")),
            PARTS("resourceClaims", NAME("name"), ALL_OF(claim_source), LIKE("source", claim_source)), VALUE("restartPolicy"), VALUE("terminationGracePeriodSeconds"),
            VALUE("activeDeadlineSeconds")),
      PARTS("status", VALUE("phase"), VALUE("startTime"), NAME("nominatedNodeName"), LIKE("conditions", condition),
            LIKE("containerStatuses", container_status), LIKE("initContainerStatuses", container_status)));

TABLE(node,
      PARTS("metadata", NAME("name"), LABELS("labels"), VALUE("creationTimestamp"),
            PARTS("annotations", VALUE(ANNOTATION_PRICE), VALUE(ANNOTATION_KEEP_NODE), VALUE(ANNOTATION_TEMPLATE),
                  VALUE(ANNOTATION_DERIVED), VALUE(ANNOTATION_RECORDED), NAME(ANNOTATION_COPY_OF),
                  VALUE(ANNOTATION_DO_NOT_DISRUPT), {ANNOTATION_AVOID_PODS, FIELD_CHECKED})),
      PARTS("spec", VALUE("unschedulable"), PARTS("taints", NAME("key"), NAME("value"), VALUE("effect"))),
      PARTS("status", AMOUNTS("allocatable"), AMOUNTS("capacity"), LIKE("conditions", condition),
            PARTS("images", NAME("names"), VALUE("sizeBytes")), PARTS("nodeInfo", {"kubeletVersion", FIELD_CHECKED})));

TABLE(workload,
      PARTS("metadata", ALL_OF(identity), NAME("uid"), LIKE("ownerReferences", owner), VALUE("deletionTimestamp"),
            PARTS("annotations", VALUE(ANNOTATION_DURATION), VALUE("deployment.kubernetes.io/revision"),
                  VALUE(ANNOTATION_HASH_OFFSET))),
      PARTS("status", VALUE("succeeded"), VALUE("completionTime"), NAME("updateRevision"), VALUE("failed"),
            VALUE("startTime"), VALUE("lastScheduleTime"), VALUE("lastSuccessfulTime"), {"completedIndexes", FIELD_CHECKED}, {"failedIndexes", FIELD_CHECKED},
            PARTS("conditions", VALUE("type"), VALUE("status"))));
TABLE(strategy, VALUE("type"), PARTS("rollingUpdate", VALUE("maxSurge"), VALUE("maxUnavailable"), VALUE("partition")));
TABLE(replicas, VALUE("replicas"), LIKE("template", pod), VALUE("minReadySeconds"), VALUE("paused"),
      LIKE("strategy", strategy), LIKE("updateStrategy", strategy));
TABLE(replica_set, ALL_OF(workload), PARTS("spec", ALL_OF(replicas), LIKE("selector", selector)));
TABLE(job, LIKE("template", pod), VALUE("parallelism"), VALUE("completions"), VALUE("backoffLimit"),
      VALUE("backoffLimitPerIndex"), VALUE("activeDeadlineSeconds"), VALUE("podReplacementPolicy"), VALUE("suspend"),
      VALUE("ttlSecondsAfterFinished"),
      VALUE("maxFailedIndexes"),
      PARTS("successPolicy", PARTS("rules", {"succeededIndexes", FIELD_CHECKED}, VALUE("succeededCount"))),
      PARTS("podFailurePolicy", PARTS("rules", VALUE("action"), PARTS("onPodConditions", VALUE("type")))));

TABLE(metric_target, PARTS("target", VALUE("type"), VALUE("averageUtilization"), VALUE("averageValue"), VALUE("value")),
      VALUE("targetAverageUtilization"), VALUE("targetAverageValue"), VALUE("targetValue"),
      PARTS("current", VALUE("averageUtilization"), VALUE("averageValue"), VALUE("value")),
      VALUE("currentAverageUtilization"), VALUE("currentAverageValue"), VALUE("currentValue"));
TABLE(resource_metric, {"name", FIELD_RESOURCE}, NAME("container"), ALL_OF(metric_target));
TABLE(named_metric, PARTS("metric", NAME("name")), NAME("metricName"), ALL_OF(metric_target));
TABLE(scaling_metric, VALUE("type"), LIKE("resource", resource_metric), LIKE("containerResource", resource_metric),
      LIKE("pods", named_metric), LIKE("object", named_metric), LIKE("external", named_metric));
TABLE(scaling_rules, VALUE("stabilizationWindowSeconds"), VALUE("selectPolicy"), VALUE("tolerance"),
      PARTS("policies", VALUE("type"), VALUE("value"), VALUE("periodSeconds")));

/* Dynamic resource allocation. device_docs.c has anonymised the checked fields, and the keys of the entries. */
TABLE(attribute, VALUE("bool"), {"int", FIELD_CHECKED}, {"string", FIELD_CHECKED}, {"version", FIELD_CHECKED});
TABLE(measure, VALUE("value"));
TABLE(cel_selectors, PARTS("selectors", PARTS("cel", {"expression", FIELD_CHECKED})));
TABLE(device_taint, NAME("key"), NAME("value"), VALUE("effect"));
TABLE(device_place, NAME("nodeName"), LIKE("nodeSelector", node_terms), VALUE("allNodes"));
TABLE(device, ALL_OF(device_place), {"attributes", FIELD_ENTRIES, attribute}, {"capacity", FIELD_ENTRIES, measure},
      LIKE("taints", device_taint), VALUE("allowMultipleAllocations"),
      PARTS("consumesCounters", NAME("counterSet"), {"counters", FIELD_ENTRIES, measure}));
TABLE(device_demand, NAME("name"), NAME("deviceClassName"), ALL_OF(cel_selectors), VALUE("allocationMode"),
      VALUE("count"), VALUE("adminAccess"), LIKE("tolerations", toleration), PARTS("capacity", AMOUNTS("requests")));
TABLE(device_claim, PRESENCE("resourceClassName"), PRESENCE("controller"),
      PARTS("devices",
            PARTS("requests", ALL_OF(device_demand), LIKE("exactly", device_demand), LIKE("firstAvailable", device_demand)),
            PARTS("constraints", NAME("requests"), {"matchAttribute", FIELD_CHECKED}, {"distinctAttribute", FIELD_CHECKED})));

TABLE(controller, VALUE("kind"), LIKE("metadata", identity), LIKE("spec", replicas), VALUE("inferred"),
      NAME("onlyNodes"), PARTS("revisions", NAME("name"), VALUE("replicas"), LIKE("template", pod)));
TABLE(survey, VALUE("events"), VALUE("sharesGpus"),
      PARTS("needs", {"resource", FIELD_RESOURCE}, VALUE("mean"), VALUE("largest")),
      PARTS("slices", VALUE("fromUs"), VALUE("toUs"), VALUE("startsUs")),
      PARTS("podSizes", VALUE("millicpu"), VALUE("memoryBytes"), VALUE("gpuMilli")),
      PARTS("typicalPods", VALUE("millicpu"), VALUE("cards"), VALUE("cardMilli"), VALUE("weight"),
            LIKE("template", pod)));

TABLE(kinds,
      KIND("Node", ALL_OF(node)),
      KIND("Pod", ALL_OF(pod)),
      KIND("PodTemplate", LIKE("metadata", identity), LIKE("template", pod)),
      KIND("Namespace", PARTS("metadata", NAME("name"), LABELS("labels"))),
      KIND("Service", LIKE("metadata", identity), PARTS("spec", LABELS("selector"))),
      KIND("Deployment", ALL_OF(replica_set)),
      KIND("ReplicaSet", ALL_OF(replica_set)),
      KIND("DaemonSet", ALL_OF(replica_set)),
      KIND("ReplicationController", ALL_OF(workload), PARTS("spec", ALL_OF(replicas), LABELS("selector"))),
      KIND("StatefulSet", ALL_OF(workload),
           PARTS("spec", ALL_OF(replicas), LIKE("selector", selector), VALUE("podManagementPolicy"),
                 PARTS("ordinals", VALUE("start")), LIKE("volumeClaimTemplates", claim))),
      KIND("Job", ALL_OF(workload), LIKE("spec", job)),
      KIND("CronJob", ALL_OF(workload),
           PARTS("spec", {"schedule", FIELD_CHECKED}, {"timeZone", FIELD_CHECKED}, VALUE("concurrencyPolicy"),
                 VALUE("startingDeadlineSeconds"), VALUE("suspend"), PARTS("jobTemplate", LIKE("spec", job)))),
      KIND("PodDisruptionBudget", PARTS("metadata", ALL_OF(identity), VALUE("generation")),
           PARTS("spec", LIKE("selector", selector), VALUE("minAvailable"), VALUE("maxUnavailable"),
                 VALUE("unhealthyPodEvictionPolicy")),
           PARTS("status", VALUE("disruptionsAllowed"), {"disruptedPods", FIELD_KEYS}, VALUE("observedGeneration"),
                 LIKE("conditions", condition))),
      KIND("HorizontalPodAutoscaler", PARTS("metadata", ALL_OF(identity), NAME("uid")),
           PARTS("spec", PARTS("scaleTargetRef", VALUE("kind"), NAME("name")), VALUE("minReplicas"),
                 VALUE("maxReplicas"), VALUE("targetCPUUtilizationPercentage"),
                 LIKE("metrics", scaling_metric),
                 PARTS("behavior", LIKE("scaleUp", scaling_rules), LIKE("scaleDown", scaling_rules))),
           PARTS("status", VALUE("currentReplicas"), VALUE("currentCPUUtilizationPercentage"),
                 LIKE("currentMetrics", scaling_metric))),
      KIND("PriorityClass", LIKE("metadata", identity), VALUE("value"), VALUE("globalDefault"),
           VALUE("preemptionPolicy")),
      KIND("RuntimeClass", LIKE("metadata", identity), PARTS("overhead", AMOUNTS("podFixed")),
           PARTS("scheduling", LABELS("nodeSelector"), LIKE("tolerations", toleration))),
      KIND("LimitRange", LIKE("metadata", identity),
           PARTS("spec", PARTS("limits", VALUE("type"), AMOUNTS("default"), AMOUNTS("defaultRequest"), AMOUNTS("min"),
                               AMOUNTS("max"), AMOUNTS("maxLimitRequestRatio")))),
      KIND("ResourceQuota", LIKE("metadata", identity), PARTS("status", AMOUNTS("used")),
           PARTS("spec", AMOUNTS("hard"), VALUE("scopes"),
                 PARTS("scopeSelector",
                       PARTS("matchExpressions", VALUE("scopeName"), VALUE("operator"), NAME("values"))))),
      KIND("ElasticQuota", LIKE("metadata", identity), PARTS("spec", AMOUNTS("min"), AMOUNTS("max"))),
      KIND("Queue", LIKE("metadata", identity),
           PARTS("spec", VALUE("weight"), VALUE("priority"), AMOUNTS("capability"),
                 PARTS("guarantee", AMOUNTS("resource")))),
      KIND("PodGroup", LIKE("metadata", identity),
           PARTS("spec", VALUE("minMember"), AMOUNTS("minResources"), VALUE("scheduleTimeoutSeconds"), NAME("queue"),
                 NAME("priorityClassName"))),
      KIND("PersistentVolumeClaim", ALL_OF(claim)),
      KIND("PersistentVolume",
           PARTS("metadata", NAME("name"), LABELS("labels"), VALUE("deletionTimestamp"),
                 PARTS("annotations", NAME("volume.beta.kubernetes.io/storage-class"))),
           PARTS("spec", ALL_OF(volume_terms), ALL_OF(cloud_disks), AMOUNTS("capacity"), LIKE("claimRef", identity),
                 PARTS("nodeAffinity", LIKE("required", node_terms)),
                 PARTS("csi", NAME("driver"), NAME("volumeHandle"))),
           PARTS("status", VALUE("phase"))),
      KIND("StorageClass",
           PARTS("metadata", NAME("name"),
                 PARTS("annotations", VALUE("storageclass.kubernetes.io/is-default-class"),
                       VALUE("storageclass.beta.kubernetes.io/is-default-class"))),
           NAME("provisioner"), VALUE("volumeBindingMode"),
           PARTS("allowedTopologies", LIKE("matchLabelExpressions", requirement))),
      KIND("CSINode",
           PARTS("metadata", NAME("name"), PARTS("annotations", NAME("storage.alpha.kubernetes.io/migrated-plugins"))),
           PARTS("spec", PARTS("drivers", NAME("name"), PARTS("allocatable", VALUE("count"))))),
      KIND("CSIDriver", LIKE("metadata", identity), PARTS("spec", VALUE("storageCapacity"), VALUE("attachRequired"))),
      KIND("CSIStorageCapacity", LIKE("metadata", identity), NAME("storageClassName"), LIKE("nodeTopology", selector),
           VALUE("capacity"), VALUE("maximumVolumeSize")),
      KIND("VolumeAttachment", LIKE("metadata", identity),
           PARTS("spec", NAME("nodeName"), PARTS("source", NAME("persistentVolumeName")))),
      KIND("DeviceClass", PARTS("metadata", NAME("name"), VALUE("creationTimestamp")),
           PARTS("spec", ALL_OF(cel_selectors), {"extendedResourceName", FIELD_RESOURCE})),
      KIND("ResourceSlice", PARTS("metadata", NAME("name")),
           PARTS("spec", NAME("driver"), PARTS("pool", NAME("name"), VALUE("generation"), VALUE("resourceSliceCount")),
                 ALL_OF(device_place), VALUE("perDeviceNodeSelection"),
                 PARTS("sharedCounters", NAME("name"), {"counters", FIELD_ENTRIES, measure}),
                 PARTS("devices", NAME("name"), ALL_OF(device), LIKE("basic", device)))),
      KIND("ResourceClaimTemplate", PARTS("metadata", ALL_OF(identity), VALUE("deletionTimestamp")),
           PARTS("spec", LIKE("spec", device_claim))),
      KIND("ResourceClaim",
           PARTS("metadata", ALL_OF(identity), VALUE("deletionTimestamp"), LIKE("ownerReferences", owner),
                 PARTS("annotations", NAME(ANNOTATION_POD_CLAIM_NAME), PRESENCE(ANNOTATION_EXTENDED_CLAIM))),
           LIKE("spec", device_claim),
           PARTS("status", PARTS("reservedFor", {"resource", FIELD_RESOURCE}, NAME("name")),
                 PARTS("allocation", LIKE("nodeSelector", node_terms),
                       PARTS("devices", PARTS("results", NAME("request"), NAME("driver"), NAME("pool"), NAME("device"),
                                              VALUE("adminAccess")))))),
      KIND("DeviceTaintRule", PARTS("metadata", NAME("name")),
           PARTS("spec", LIKE("taint", device_taint),
                 PARTS("deviceSelector", NAME("driver"), NAME("pool"), NAME("device"), NAME("deviceClassName"),
                       PARTS("selectors", {0})))),
      KIND("Conversion",
           PARTS("spec", VALUE("startDate"), {"kubernetes", FIELD_CHECKED}, {"resources", FIELD_RESOURCE},
                 NAME("idleNamespaces"),
                 PARTS("recording", VALUE("shutdownSeconds"), LIKE("controllers", controller),
                       PARTS("images", NAME("name"), VALUE("sizeBytes"))),
                 PARTS("generated", NAME("gangStreams"), LIKE("survey", survey)))));
/* clang-format on */

const struct field *fields_find(const struct field *fields, const char *key)
{
    for (const struct field *field = fields; field->key || field->parts; field++) {
        const struct field *found = !field->key                    ? fields_find(field->parts, key)
                                    : strcmp(field->key, key) == 0 ? field
                                                                   : NULL;
        if (found)
            return found;
    }
    return NULL;
}

const struct field *fields_of_kind(const char *kind)
{
    const struct field *field = fields_find(kinds, kind);
    return field ? field->parts : NULL;
}
