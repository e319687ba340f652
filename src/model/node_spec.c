/* Reads Node objects, and makes nodes for pools and traces. */
#include "model/node_spec.h"

#include <math.h>

#include "base/clock.h"
#include "model/alibaba_gpus.h"
#include "model/node_doc.h"
#include "model/pod_doc.h"
#include "model/quantity.h"
#include "text/doc_reader.h"

struct node_spec *node_spec_create(struct catalog *catalog, const char *name, const struct node_spec *like,
                                   struct where where)
{
    static const struct amount slots = {RESOURCE_PODS, DEFAULT_POD_SLOTS};
    struct node_spec *node = arena_new(&catalog->arena, struct node_spec, 1);
    *node = like ? *like
                 : (struct node_spec){.pool = catalog->known.empty, .allocatable = {&slots, 1}, .price_per_hour = NAN};
    /* Every kubelet sets these, and many manifests select them. */
    node_spec_set_label(catalog, node, "kubernetes.io/os", like ? "" : "linux");
    node_spec_set_label(catalog, node, "kubernetes.io/arch", like ? "" : "amd64");
    node->name = catalog_intern(catalog, name);
    node->where = where;
    node->original = like ? like->original : node->name;
    node->is_not_ready = node->is_template = node->is_recorded = false;
    node_spec_set_label(catalog, node, LABEL_HOSTNAME, name);
    node->pool = like ? like->pool : node->pool;

    return node;
}

/* Whether the taint's key tells the cluster autoscaler that a new node has it only for a while, or not at all. */
static bool is_startup_or_status_taint(const char *key)
{
    for (const char *const *kind = NAMES("startup", "ignore", "status"); *kind; kind++)
        if (g_str_has_prefix(key, FORMAT("%s-taint.cluster-autoscaler.kubernetes.io/", *kind)))
            return true;
    return false;
}

void node_spec_clear_state(struct arena *arena, struct node_spec *node)
{
    VEC(struct taint) taints = {0};
    FOR_EACH (taint, node->taints)
        if (!taint_follows_from_state(taint->key) && !is_startup_or_status_taint(taint->key))
            vec_push(&taints, *taint);
    arena_keep(arena, &node->taints, &taints);
    node->cordoned = node->is_not_ready = node->is_recorded = node->scale_down_disabled = node->do_not_disrupt = false;
}

void node_spec_set_label(struct catalog *catalog, struct node_spec *node, const char *key, const char *value)
{
    if (*value)
        node->labels =
            labels_with(&catalog->arena, node->labels, catalog_intern(catalog, key), catalog_intern(catalog, value));
    if (*value && g_strcmp0(key, catalog->pool_label) == 0 &&
        !labels_get(node->labels, catalog_find(catalog, LABEL_POOL)))
        node->pool = catalog_intern(catalog, value);
}

void node_spec_set_allocatable(struct catalog *catalog, struct node_spec *node, int resource, int64_t value)
{
    if (node_spec_allocatable(node, resource) == value)
        return;
    struct amount *items = arena_new(&catalog->arena, struct amount, node->allocatable.count + 1);
    size_t count = 0;
    FOR_EACH (amount, node->allocatable)
        if (amount->resource != resource)
            items[count++] = *amount;
    items[count++] = (struct amount){resource, value};
    node->allocatable.items = items;
    node->allocatable.count = count;
}

int64_t node_spec_allocatable(const struct node_spec *node, int resource)
{
    return amounts_get(node->allocatable, resource, 0);
}

void node_spec_read_allocatable(struct read_context *in, struct node_spec *node, const struct doc *map)
{
    DOC_EACH (entry, field_map(map, in->err)) {
        int resource = catalog_resource(in->catalog, entry->key, entry->where, in->err);
        if (resource != RESOURCE_UNTRACKED)
            node_spec_set_allocatable(in->catalog, node, resource, quantity_field(entry, resource, 0, in->err));
        else if (nearest_name(entry->key, NAMES("cpu", "memory", "pods", "ephemeral-storage")))
            error_unknown(in->err, entry->where, "resource", entry->key,
                          NAMES("cpu", "memory", "pods", "ephemeral-storage"));
    }
}

void node_spec_check_sizes(struct read_context *in, const struct node_spec *node)
{
    warn_if_tiny_memory(in, node_spec_allocatable(node, RESOURCE_MEMORY), node->where);
    if (node_spec_allocatable(node, RESOURCE_GPU) % MILLI)
        error_at(in->err, node->where, "only pods take shares of a card", "a node has a whole number of GPUs");
}

static void read_images(struct read_context *in, struct node_spec *node, const struct doc *list)
{
    VEC(struct image) images = {0};
    DOC_EACH (image, field_list(list, in->err)) {
        int64_t bytes = field_integer(doc_get(image, "sizeBytes"), 0, -QUANTITY_LIMIT, QUANTITY_LIMIT, in->err);
        DOC_EACH (name, field_list(doc_get(image, "names"), in->err))
            vec_push(&images, (struct image){read_symbol(in, name), bytes});
    }
    arena_keep(&in->catalog->arena, &node->images, &images);
}

/* Bad JSON in the annotation means that nothing is avoided, as it did in Kubernetes. */
static void read_avoided_controllers(struct read_context *in, struct node_spec *node, const struct doc *annotation)
{
    if (!annotation || annotation->kind != DOC_SCALAR)
        return;
    struct arena scratch = {0};
    struct error ignored = {0};
    VEC(symbol) uids = {0};
    DOC_EACH (entry,
              doc_get(doc_read_text(annotation->text, annotation->where, &scratch, &ignored), "preferAvoidPods")) {
        const struct doc *controller = doc_at(entry, "podSignature.podController");
        vec_push(&uids, catalog_intern(in->catalog, FORMAT("%s/%s", doc_text_at(controller, "kind"),
                                                           doc_text_at(controller, "uid"))));
    }
    arena_keep(&in->catalog->arena, &node->avoided_controllers, &uids);
    arena_free(&scratch);
}

/* Returns the node's pool. podsim's own label comes first. Then comes the catalog's pool label if one is set, or
 * else the first of the providers' labels that the node has. */
static symbol read_pool(struct read_context *in, const struct doc *labels)
{
    const char *const *key =
        NAMES(LABEL_POOL, "karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
              "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "agentpool");
    if (in->catalog->pool_label && !doc_get(labels, LABEL_POOL))
        return read_symbol(in, doc_get(labels, in->catalog->pool_label));
    while (key[1] && !doc_get(labels, *key))
        key++;
    return read_symbol(in, doc_get(labels, *key));
}

static int64_t reserved(const struct node_spec *node, const struct doc *capacity, int resource, struct error *err)
{
    int64_t amount = quantity_field(capacity, resource, 0, err) - node_spec_allocatable(node, resource);
    return MAX(amount, 0);
}

struct node_spec *node_spec_read(struct read_context *in, const struct doc *object)
{
    struct node_spec *node = arena_new(&in->catalog->arena, struct node_spec, 1);
    *node = (struct node_spec){
        .name = read_symbol(in, field_required(object, "metadata.name", in->err)),
        .pool = read_pool(in, doc_at(object, "metadata.labels")),
        .labels = labels_read(in, doc_at(object, "metadata.labels")),
        .annotations = annotations_read(in, object),
        .taints = taints_read(in, doc_at(object, "spec.taints")),
        .cordoned = field_bool(doc_at(object, "spec.unschedulable"), false, in->err),
        .is_not_ready = condition_of(object, "Ready") &&
                        g_ascii_strcasecmp(doc_text_at(condition_of(object, "Ready"), "status"), "True") != 0,
        .scale_down_disabled =
            g_strcmp0(field_text(annotation_of(object, ANNOTATION_KEEP_NODE), "", in->err), "true") == 0,
        .do_not_disrupt =
            strcmp(field_text(annotation_of(object, ANNOTATION_DO_NOT_DISRUPT), "", in->err), "true") == 0,
        .is_template = field_bool(annotation_of(object, ANNOTATION_TEMPLATE), false, in->err),
        .is_derived = field_bool(annotation_of(object, ANNOTATION_DERIVED), false, in->err),
        .is_recorded = field_bool(annotation_of(object, ANNOTATION_RECORDED), false, in->err),
        .created_s = read_timestamp_us(in, doc_at(object, "metadata.creationTimestamp")) / SECOND_US,
        .price_per_hour = field_number(annotation_of(object, ANNOTATION_PRICE), NAN, 0, 1e12, in->err),
        .where = object->where,
    };
    const struct doc *original = annotation_of(object, ANNOTATION_COPY_OF);
    node->original = original ? read_symbol(in, original) : node->name;
    /* Simulated kubelets report versions such as "fake", which say nothing about the scheduler. */
    kubernetes_version_parse(doc_text_at(object, "status.nodeInfo.kubeletVersion"), &node->kubelet_version);
    const struct doc *allocatable = doc_at(object, "status.allocatable");
    allocatable = allocatable ? allocatable : doc_at(object, "status.capacity");
    node_spec_read_allocatable(in, node, allocatable);
    node->reserved_millicpu = reserved(node, doc_at(object, "status.capacity.cpu"), RESOURCE_CPU, in->err);
    node->reserved_bytes = reserved(node, doc_at(object, "status.capacity.memory"), RESOURCE_MEMORY, in->err);
    alibaba_gpus_read_node(in, node, object, allocatable);
    read_images(in, node, doc_at(object, "status.images"));
    read_avoided_controllers(in, node, annotation_of(object, "scheduler.alpha.kubernetes.io/preferAvoidPods"));
    if (!node_spec_allocatable(node, RESOURCE_PODS))
        warnings_add_once(in->warnings, "no pod slots", "%s: node %s has no allocatable 'pods', so it holds none",
                          PLACE(object->where), node->name);
    return node;
}

static symbol either_label(const struct catalog *catalog, const struct node_spec *node, symbol first, symbol second)
{
    symbol value = labels_get(node->labels, first);
    value = value ? value : labels_get(node->labels, second);
    return value ? value : catalog->known.empty;
}

symbol node_spec_zone(const struct catalog *catalog, const struct node_spec *node)
{
    return either_label(catalog, node, catalog->known.beta_zone, catalog->known.zone);
}

symbol node_spec_region(const struct catalog *catalog, const struct node_spec *node)
{
    return either_label(catalog, node, catalog->known.beta_region, catalog->known.region);
}
