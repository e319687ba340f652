/* Lists the kinds of object that podsim reads, and recognises an object whose kind is missing or misspelt. */
#include "readers/dumps/kinds.h"

#include "base/vec.h"

const char *const workload_kinds[] = {
    "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job", "CronJob", NULL};

static const char *const other_kinds[] = {"Node",
                                          "Pod",
                                          "PodTemplate",
                                          "Namespace",
                                          "Service",
                                          "PriorityClass",
                                          "RuntimeClass",
                                          "LimitRange",
                                          "ResourceQuota",
                                          "PersistentVolume",
                                          "PersistentVolumeClaim",
                                          "StorageClass",
                                          "CSINode",
                                          "CSIDriver",
                                          "CSIStorageCapacity",
                                          "VolumeAttachment",
                                          NULL};

/* The custom resources of the batch schedulers, which have had several API groups. */
static const char *const batch_kinds[] = {"PodGroup", "Queue", "ElasticQuota", NULL};

/* For objects without a kind: fields that an API server always fills in. The first row that matches decides. */
static const struct {
    const char *kind, *field, *other_field;
} signs[] = {
    {"Pod", "spec.containers"},
    {"Node", "status.allocatable"},
    {"Node", "status.nodeInfo"},
    {"Event", "involvedObject"},
    {"CronJob", "spec.jobTemplate", "spec.schedule"},
    {"Job", "spec.template", "spec.backoffLimit"},
    {"StatefulSet", "spec.template", "spec.podManagementPolicy"},
    {"StatefulSet", "spec.template", "spec.serviceName"},
    {"DaemonSet", "spec.template", "spec.updateStrategy"},
    {"Deployment", "spec.template", "spec.strategy"},
    {"ReplicaSet", "spec.template", "spec.selector.matchLabels"},
    {"ReplicaSet", "spec.template", "spec.selector.matchExpressions"},
    {"ReplicationController", "spec.template", "spec.selector"},
    {"Service", "spec.sessionAffinity"},
    {"Service", "spec.clusterIP"},
    {"PodDisruptionBudget", "status.disruptionsAllowed"},
    {"HorizontalPodAutoscaler", "spec.scaleTargetRef", "spec.maxReplicas"},
    {"PersistentVolume", "spec.capacity", "spec.accessModes"},
    {"PersistentVolumeClaim", "spec.resources", "spec.accessModes"},
    {"StorageClass", "provisioner"},
    {"ResourceQuota", "spec.hard"},
    {"PodGroup", "spec.minMember"},
    {"PriorityClass", "value", "metadata"},
    {"Namespace", "spec.finalizers"},
    {"CSINode", "spec.drivers"},
    {"DeviceClass", "spec.selectors"},
    {"ResourceSlice", "spec.driver", "spec.pool"},
    {"ResourceClaim", "spec.devices.requests"},
    {"ResourceClaimTemplate", "spec.spec.devices"},
};

const char *kind_of(const struct doc *object)
{
    if (doc_get(object, "kind"))
        return doc_text_at(object, "kind");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (doc_at(object, signs[i].field) && (!signs[i].other_field || doc_at(object, signs[i].other_field)))
            return signs[i].kind;
    return "";
}

/* Sets an error if the kind looks like a typo of a known kind. Role is a real kind, although it is close to Node. */
static void refuse_misspelling(const struct doc *object, const char *kind, const char *const *known, struct error *err)
{
    const char *nearest = nearest_name(kind, known);
    if (nearest && labs((long)strlen(nearest) - (long)strlen(kind)) <= 1 &&
        g_ascii_tolower(*nearest) == g_ascii_tolower(*kind) && strcmp(kind, "Role") != 0)
        error_unknown(err, doc_get(object, "kind")->where, "kind", kind, known);
}

/* A group under k8s.io need not be Kubernetes' own: Spark's is sparkoperator.k8s.io. */
bool is_custom_resource(const char *version)
{
    static const char *const own_groups[] = {"admissionregistration",
                                             "apiextensions",
                                             "apiregistration",
                                             "authentication",
                                             "authorization",
                                             "certificates",
                                             "coordination",
                                             "discovery",
                                             "events",
                                             "flowcontrol.apiserver",
                                             "internal.apiserver",
                                             "networking",
                                             "node",
                                             "rbac.authorization",
                                             "resource",
                                             "scheduling",
                                             "storage",
                                             "storagemigration",
                                             NULL};
    const char *suffix = strstr(version, ".k8s.io/");
    return suffix ? !g_strv_contains(own_groups, FORMAT("%.*s", (int)(suffix - version), version))
                  : strchr(version, '.') != NULL;
}

bool kind_name_is_known(const struct catalog *catalog, const char *kind)
{
    FOR_EACH (known, catalog->module_kinds)
        if (strcmp((*known)->name, kind) == 0)
            return true;
    return g_strv_contains(workload_kinds, kind) || g_strv_contains(other_kinds, kind) ||
           g_strv_contains(batch_kinds, kind) || g_strv_contains(device_kinds, kind);
}

const struct object_kind *module_kind_of(const struct catalog *catalog, const struct doc *object, const char *kind)
{
    const char *version = doc_text_at(object, "apiVersion");
    FOR_EACH (known, catalog->module_kinds)
        if (strcmp((*known)->name, kind) == 0 &&
            ((*known)->group ? g_str_has_prefix(version, FORMAT("%s/", (*known)->group))
                             : !is_custom_resource(version)))
            return *known;
    return NULL;
}

bool kind_is_used(const struct catalog *catalog, const struct doc *object, const char *kind, struct error *err)
{
    const char *version = doc_text_at(object, "apiVersion");
    if (module_kind_of(catalog, object, kind))
        return true;
    if (g_strv_contains(batch_kinds, kind))
        return g_regex_match_simple("^$|^(scheduling\\.(x-k8s\\.io|sigs\\.(k8s\\.io|dev)|volcano\\.sh|incubator\\."
                                    "k8s\\.io)|nos\\.nebuly\\.com)/",
                                    version, G_REGEX_RAW, 0);
    if (is_custom_resource(version))
        return false;
    if (g_strv_contains(workload_kinds, kind) || g_strv_contains(other_kinds, kind) ||
        g_strv_contains(device_kinds, kind))
        return true;
    if (doc_get(object, "kind") && !doc_at(object, "metadata.uid")) {
        refuse_misspelling(object, kind, workload_kinds, err);
        refuse_misspelling(object, kind, other_kinds, err);
        refuse_misspelling(object, kind, device_kinds, err);
        FOR_EACH (known, catalog->module_kinds)
            if (!(*known)->group)
                refuse_misspelling(object, kind, NAMES((*known)->name), err);
    }
    return false;
}

bool kind_is_cluster_wide(const struct catalog *catalog, const struct doc *object)
{
    const struct object_kind *module_kind = module_kind_of(catalog, object, kind_of(object));
    return module_kind ? module_kind->is_cluster_wide
                       : g_strv_contains(NAMES("Node", "Namespace", "PriorityClass", "RuntimeClass", "PersistentVolume",
                                               "StorageClass", "CSINode", "CSIDriver", "VolumeAttachment", "Queue",
                                               "DeviceClass", "ResourceSlice", "DeviceTaintRule"),
                                         kind_of(object));
}

const struct doc *template_of(const struct doc *object, const char *kind)
{
    if (strcmp(kind, "PodTemplate") == 0)
        return doc_get(object, "template");
    return g_strv_contains(workload_kinds, kind)
               ? doc_at(object, strcmp(kind, "CronJob") == 0 ? "spec.jobTemplate.spec.template" : "spec.template")
               : NULL;
}
