#include "output/aliases.h"

#include "base/hash.h"
#include "model/controller_spec.h"
#include "model/gang_spec.h"

/* Their values are drawn from a fixed set, or are amounts. */
static const char *const plain_keys[] = {"accessModes",
                                         "action",
                                         "activeDeadlineSeconds",
                                         "apiVersion",
                                         "backoffLimit",
                                         "backoffLimitPerIndex",
                                         "completionTime",
                                         "completions",
                                         "concurrencyPolicy",
                                         "containerPort",
                                         "controller",
                                         "count",
                                         "creationTimestamp",
                                         "deletionGracePeriodSeconds",
                                         "deletionTimestamp",
                                         "disruptionsAllowed",
                                         "effect",
                                         "finishedAt",
                                         "globalDefault",
                                         "hostNetwork",
                                         "hostPort",
                                         "kind",
                                         "maxReplicas",
                                         "medium",
                                         "minReplicas",
                                         "averageUtilization",
                                         "averageValue",
                                         "periodSeconds",
                                         "selectPolicy",
                                         "stabilizationWindowSeconds",
                                         "targetAverageUtilization",
                                         "targetAverageValue",
                                         "targetCPUUtilizationPercentage",
                                         "targetValue",
                                         "maxSkew",
                                         "maxSurge",
                                         "maxUnavailable",
                                         "maximumVolumeSize",
                                         "minAvailable",
                                         "minDomains",
                                         "minMember",
                                         "minReadySeconds",
                                         "nodeAffinityPolicy",
                                         "nodeTaintsPolicy",
                                         "operator",
                                         "parallelism",
                                         "partition",
                                         "paused",
                                         "phase",
                                         "podManagementPolicy",
                                         "podReplacementPolicy",
                                         "preemptionPolicy",
                                         "priority",
                                         "protocol",
                                         "readOnly",
                                         "reason",
                                         "replicas",
                                         "restartPolicy",
                                         "schedule",
                                         "scheduleTimeoutSeconds",
                                         "scopeName",
                                         "scopes",
                                         "sizeBytes",
                                         "start",
                                         "startTime",
                                         "startingDeadlineSeconds",
                                         "status",
                                         "storageCapacity",
                                         "succeeded",
                                         "suspend",
                                         "terminationGracePeriodSeconds",
                                         "timeZone",
                                         "tolerationSeconds",
                                         "type",
                                         "unhealthyPodEvictionPolicy",
                                         "unschedulable",
                                         "volumeBindingMode",
                                         "volumeMode",
                                         "weight",
                                         "whenUnsatisfiable",
                                         NULL};

/* Maps from a resource to an amount. */
static const char *const amount_maps[] = {
    "allocatable", "allocatedResources", "capacity", "default", "defaultRequest", "limits",     "max",      "min",
    "overhead",    "podFixed",           "requests", "hard",    "minResources",   "capability", "resource", NULL};

/* Maps whose keys are the user's too. */
static const char *const label_maps[] = {"labels", "matchLabels", "nodeSelector", "selector", NULL};

/* Those that podsim reads. Users make up others under the same prefixes. */
static const char *const vendor_keys[] = {"nvidia.com/gpu",
                                          "count/pods",
                                          "volcano",
                                          "kube-batch",
                                          LABEL_POD_GROUP,
                                          LABEL_OLD_POD_GROUP,
                                          LABEL_GPU_MODEL,
                                          "karpenter.sh/nodepool",
                                          "eks.amazonaws.com/nodegroup",
                                          "alpha.eksctl.io/nodegroup-name",
                                          "cloud.google.com/gke-nodepool",
                                          "kubernetes.azure.com/agentpool",
                                          NULL};

static bool is_well_known(const char *name)
{
    return g_strv_contains(NAMES("", "default", "default-scheduler", "kube-system", "true", "false",
                                 "system-node-critical", "system-cluster-critical", "metadata.name",
                                 LABEL_TEMPLATE_HASH, LABEL_REVISION_HASH, "job-name", "agentpool", "cpu", "memory",
                                 "pods", "storage", "ephemeral-storage", "hugepages-2Mi", "hugepages-1Gi"),
                           name) ||
           g_strv_contains(vendor_keys, name) ||
           g_regex_match_simple("^(((topology|node|batch|apps|statefulset|app|beta|failure-domain\\.beta)\\.)?"
                                "kubernetes\\.io|podsim)/[A-Za-z.-]+\\z",
                                name, G_REGEX_RAW, 0);
}

/* A small number at the end stays: it may be an ordinal, or be compared. */
static bool keeps_word(const char *word, size_t length)
{
    return !word[length] && ((length <= 4 && strspn(word, "0123456789") == length) || strcmp(word, "latest") == 0);
}

const char *alias_of(struct aliases *aliases, struct arena *arena, const char *name)
{
    if (!aliases->are_used || is_well_known(name))
        return name;
    g_autoptr(GString) alias = g_string_new(NULL);
    for (const char *word = name; *word;) {
        size_t length = strcspn(word, "-:/~ ");
        if (!length || keeps_word(word, length)) {
            g_string_append_len(alias, word, (gssize)MAX(length, 1));
        } else {
            size_t number = map_number(&aliases->numbers, XXH3_64bits(word, length));
            g_string_append_printf(alias, "x%zu", number + 1);
        }
        word += MAX(length, 1);
    }
    return arena_text(arena, alias->str, alias->len);
}

/* A quota puts a prefix before the name. */
static const char *alias_of_resource(struct aliases *aliases, struct arena *arena, const char *key)
{
    int prefix =
        g_str_has_prefix(key, "requests.") || g_str_has_prefix(key, "limits.") ? (int)strcspn(key, ".") + 1 : 0;
    return arena_format(arena, "%.*s%s", prefix, key, alias_of(aliases, arena, key + prefix));
}

static void apply_to(struct aliases *aliases, struct arena *arena, struct doc *doc, const char *key,
                     bool values_are_numbers)
{
    /* An autoscaler has a `resource` of another shape. */
    bool holds_amounts = doc->kind == DOC_MAP && g_strv_contains(amount_maps, key) && !doc_get(doc, "name"),
         holds_labels = doc->kind == DOC_MAP && g_strv_contains(label_maps, key);
    if (doc->kind == DOC_SCALAR && !g_strv_contains(plain_keys, key) && strcmp(key, "capacity") != 0 &&
        !(values_are_numbers && strcmp(key, "value") == 0))
        doc->text = alias_of(aliases, arena, doc->text);
    for (struct doc *child = doc->first; child; child = child->next) {
        bool is_entry = child->kind == DOC_SCALAR && (holds_amounts || holds_labels);
        /* Of the annotations that podsim keeps, only these name anything. */
        bool is_plain_note = strcmp(key, "annotations") == 0 && !g_str_has_suffix(child->key, "/selected-node") &&
                             !g_str_has_suffix(child->key, "/storage-class") &&
                             !g_str_has_suffix(child->key, ".mirror") && !g_str_has_suffix(child->key, "-name");
        if (is_entry && holds_labels)
            child->text = alias_of(aliases, arena, child->text);
        if (is_entry)
            child->key =
                holds_amounts ? alias_of_resource(aliases, arena, child->key) : alias_of(aliases, arena, child->key);
        else if (!is_plain_note)
            apply_to(aliases, arena, child, doc->kind == DOC_MAP ? child->key : key, values_are_numbers);
    }
}

void aliases_apply(struct aliases *aliases, struct arena *arena, struct doc *object)
{
    if (aliases->are_used)
        apply_to(aliases, arena, object, "",
                 g_strv_contains(NAMES("PriorityClass", "HorizontalPodAutoscaler"), doc_text_at(object, "kind")));
}

void aliases_free(struct aliases *aliases)
{
    map_free(&aliases->numbers);
}
