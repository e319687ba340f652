/* The lists of names and values that anonymising leaves as they are. */
#include "writers/well_known.h"

#include "instances/instance_type.h"
#include "model/catalog.h"
#include "model/gang_spec.h"
#include "model/node_doc.h"
#include "model/pod_doc.h"
#include "model/resource_quota.h"
#include "writers/fields.h"

/* clang-format off */
static const char *const names[] = {
    /* Objects and values that every cluster has. */
    "default", "default-scheduler", "kube-system", "system-node-critical", "system-cluster-critical", "true", "false",
    "linux", "windows", "amd64", "arm64", "latest", "0.0.0.0", "rbd", "metadata.name",
    /* The labels of nodes. */
    LABEL_HOSTNAME, LABEL_ZONE, LABEL_REGION, "kubernetes.io/os", "kubernetes.io/arch", "beta.kubernetes.io/os",
    "beta.kubernetes.io/arch", "beta.kubernetes.io/instance-type", "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region", "node.kubernetes.io/instance-type",
    "node.kubernetes.io/exclude-disruption", "node.kubernetes.io/exclude-from-external-load-balancers",
    "node-role.kubernetes.io/control-plane",
    /* The taints of nodes, besides those that taint_follows_from_state knows. */
    "node.kubernetes.io/disk-pressure", "node.kubernetes.io/memory-pressure", "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/network-unavailable", "node.kubernetes.io/out-of-service",
    /* The labels of pods and namespaces. */
    LABEL_TEMPLATE_HASH, LABEL_REVISION_HASH, "job-name", "batch.kubernetes.io/job-name",
    "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-completion-index", "apps.kubernetes.io/pod-index",
    "statefulset.kubernetes.io/pod-name", "app.kubernetes.io/name", "app.kubernetes.io/instance",
    "app.kubernetes.io/version", "app.kubernetes.io/component", "app.kubernetes.io/part-of",
    "app.kubernetes.io/managed-by", "kubernetes.io/metadata.name",
    /* The volume plugins, and the drivers that Kubernetes migrates their volumes to. */
    "kubernetes.io/no-provisioner", "kubernetes.io/aws-ebs", "kubernetes.io/gce-pd", "kubernetes.io/azure-disk",
    "kubernetes.io/cinder", "kubernetes.io/portworx-volume", "ebs.csi.aws.com", "pd.csi.storage.gke.io",
    "disk.csi.azure.com", "cinder.csi.openstack.org", "pxd.portworx.com", "topology.ebs.csi.aws.com/zone",
    "topology.gke.io/zone", "topology.disk.csi.azure.com/zone", "topology.cinder.csi.openstack.org/zone",
    /* The names of add-ons and providers that podsim acts on. */
    "volcano", "kube-batch", "nvidia.com/gpu", LABEL_POD_GROUP, LABEL_OLD_POD_GROUP, LABEL_GPU_MODEL, LABEL_POOL,
    "karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "agentpool", "on-demand",
    ANNOTATION_DO_NOT_DISRUPT, NULL};

static const char *const choices[] = {
    /* Selectors, taints and spreading. */
    "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Equal", "NoSchedule", "PreferNoSchedule", "NoExecute",
    "DoNotSchedule", "ScheduleAnyway", "Honor", "Ignore",
    /* Pods, and their conditions. */
    "Always", "OnFailure", "Never", "PreemptLowerPriority", "TCP", "UDP", "SCTP", "Memory", "Pending", "Succeeded",
    "Failed", "Ready", "Unknown", "DisruptionTarget", "PreemptionByScheduler", "PodResizePending", "Infeasible",
    "Deferred", "Running",
    /* Workloads, budgets and autoscalers. */
    "RollingUpdate", "Recreate", "OnDelete", "OrderedReady", "Parallel", "Allow", "Forbid", "Replace", "Complete",
    "TerminatingOrFailed", "FailJob", "FailIndex", "Count", "IfHealthyBudget", "AlwaysAllow", "Resource",
    "ContainerResource", "Pods", "Object", "External", "Utilization", "AverageValue", "Value", "Percent", "Max", "Min",
    "Disabled", "DisruptionAllowed", "SyncFailed",
    /* Volumes. */
    "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod", "Block", "Filesystem", "Immediate",
    "WaitForFirstConsumer", "Available", "Bound", "Released", "Lost",
    /* Devices. */
    "ExactCount", "All", "None",
    /* Limits and quotas. */
    "Container", "Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "CrossNamespacePodAffinity",
    "VolumeAttributesClass", NULL};
/* clang-format on */

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

/* The labels that the built-in instance types give a node, and their values: AWS's categories, families and sizes, and
 * GCP's families. A NodePool's requirements on them must still select the same types. */
static bool is_type_label_part(const char *text)
{
    static GRegex *parts;
    if (g_once_init_enter(&parts))
        g_once_init_leave(
            &parts,
            g_regex_new("(karpenter[.]k8s[.]aws/instance-(category|generation|family|size|cpu|memory|gpu-count)|"
                        "cloud[.]google[.]com/machine-family|[cgimprt]|[acegimnprt][1-8][adegin]{0,2}(-flex)?|"
                        "nano|micro|small|medium|large|[0-9]{0,2}xlarge)\\z",
                        G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL));
    return g_regex_match(parts, text, 0, NULL);
}

bool is_well_known_name(const char *name)
{
    /* A node's price follows from its instance type, and from whether it is a spot node. */
    return g_strv_contains(names, name) || instance_type_find_built_in(name, &(struct instance_type){0}) ||
           is_spot_label_part(name) || is_type_label_part(name) || taint_follows_from_state(name) ||
           fields_of_kind(name);
}

bool is_measure_of_type(const char *label)
{
    return strcmp(label, "karpenter.k8s.aws/instance-memory") == 0;
}

bool is_well_known_value(const char *text)
{
    return !text[strspn(text, "0123456789")] || g_strv_contains(choices, text) || fields_of_kind(text) ||
           matches("(?i:true|false|yes|no|on|off|y|n)\\z|[-+.0-9][-+.:/ 0-9eET]*([numkKMGTPE]i?|[Z%])?\\z", text) ||
           matches("([0-9]+(ms|[hms]))+\\z", text);
}

bool is_well_known_resource(const char *name)
{
    return g_strv_contains(NAMES("cpu", "memory", "pods", "nodes", "storage", "ephemeral-storage", "nvidia.com/gpu"),
                           name) ||
           quota_counted_kind(name) || matches("hugepages-[0-9]+[KMG]i\\z", name);
}

bool is_well_known_api_version(const char *version)
{
    return matches("((apps|autoscaling|batch|extensions|policy|podsim|(node|resource|scheduling|storage)\\.k8s\\.io|"
                   "scheduling\\.(x-k8s\\.io|volcano\\.sh))/)?v[12]((alpha|beta)[1-3])?\\z",
                   version);
}
