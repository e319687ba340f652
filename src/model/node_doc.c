/* Writes a node_spec as a Node object. */
#include "model/node_doc.h"

#include <inttypes.h>
#include <math.h>

#include "model/pod_doc.h"
#include "model/quantity.h"
#include "text/json_writer.h"

static struct doc *add_entry(struct arena *arena, struct doc *parent, const char *list)
{
    return doc_append(doc_ensure(arena, parent, list, DOC_LIST), NULL, doc_new(arena, DOC_MAP, parent->where));
}

static void put_text(struct arena *arena, struct doc *map, const char *key, const char *text)
{
    doc_append(map, key, doc_new_string(arena, text, map->where));
}

static void write_spec(struct arena *arena, struct doc *doc, const struct node_spec *node)
{
    static const char *const effects[] = {[EFFECT_NO_SCHEDULE] = "NoSchedule",
                                          [EFFECT_PREFER_NO_SCHEDULE] = "PreferNoSchedule",
                                          [EFFECT_NO_EXECUTE] = "NoExecute"};
    if (node->cordoned)
        doc_append(doc_ensure(arena, doc, "spec", DOC_MAP), "unschedulable",
                   doc_new_scalar(arena, "true", node->where));
    FOR_EACH (taint, node->taints) {
        struct doc *entry = add_entry(arena, doc_ensure(arena, doc, "spec", DOC_MAP), "taints");
        put_text(arena, entry, "key", taint->key);
        if (*taint->value)
            put_text(arena, entry, "value", taint->value);
        put_text(arena, entry, "effect", effects[taint->effect]);
    }
}

static void write_status(struct arena *arena, struct doc *status, const struct catalog *catalog,
                         const struct node_spec *node)
{
    FOR_EACH (amount, node->allocatable)
        pod_doc_set(arena, status, "allocatable", catalog->resources[amount->resource].name,
                    quantity_format(amount->value, amount->resource).text);
    if (node->reserved_millicpu || node->reserved_bytes) {
        pod_doc_set(
            arena, status, "capacity", "cpu",
            quantity_format(node_spec_allocatable(node, RESOURCE_CPU) + node->reserved_millicpu, RESOURCE_CPU).text);
        pod_doc_set(
            arena, status, "capacity", "memory",
            quantity_format(node_spec_allocatable(node, RESOURCE_MEMORY) + node->reserved_bytes, RESOURCE_MEMORY).text);
    }
    struct kubernetes_version kubelet = node->kubelet_version;
    if (kubelet.minor)
        pod_doc_set(arena, status, "nodeInfo", "kubeletVersion", FORMAT("v%s", kubernetes_version_text(kubelet).text));
    FOR_EACH (image, node->images) {
        struct doc *entry = add_entry(arena, status, "images");
        doc_append(doc_ensure(arena, entry, "names", DOC_LIST), NULL, doc_new_string(arena, image->name, node->where));
        doc_append(entry, "sizeBytes", doc_new_scalar(arena, FORMAT("%" PRId64, image->bytes), node->where));
    }
}

void node_doc_set_ready(struct arena *arena, struct doc *node, const char *status)
{
    struct doc *holder = doc_ensure(arena, node, "status", DOC_MAP);
    doc_remove(holder, "conditions");
    struct doc *condition = add_entry(arena, holder, "conditions");
    put_text(arena, condition, "type", "Ready");
    put_text(arena, condition, "status", status);
}

struct doc *node_spec_doc(struct arena *arena, const struct catalog *catalog, const struct node_spec *node)
{
    struct doc *doc = doc_new(arena, DOC_MAP, node->where);
    put_text(arena, doc, "apiVersion", "v1");
    put_text(arena, doc, "kind", "Node");
    pod_doc_set(arena, doc, "metadata", "name", node->name);
    FOR_EACH (label, node->labels)
        pod_doc_set(arena, doc_ensure(arena, doc, "metadata", DOC_MAP), "labels", label->key, label->value);
    if (!isnan(node->price_per_hour))
        pod_doc_annotate(arena, doc, ANNOTATION_PRICE, number_format(node->price_per_hour).text);
    if (node->scale_down_disabled)
        pod_doc_annotate(arena, doc, ANNOTATION_KEEP_NODE, "true");
    if (node->do_not_disrupt)
        pod_doc_annotate(arena, doc, ANNOTATION_DO_NOT_DISRUPT, "true");
    write_spec(arena, doc, node);
    write_status(arena, doc_ensure(arena, doc, "status", DOC_MAP), catalog, node);
    if (node->is_not_ready)
        node_doc_set_ready(arena, doc, "Unknown");
    return doc;
}

bool taint_follows_from_state(const char *key)
{
    return g_strv_contains(NAMES("node.kubernetes.io/unschedulable", "node.kubernetes.io/unreachable",
                                 "node.kubernetes.io/not-ready", "ToBeDeletedByClusterAutoscaler",
                                 "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/disrupted"),
                           key);
}
