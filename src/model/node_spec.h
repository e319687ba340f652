/* A node as the input describes it. */
#pragma once

#include "model/amounts.h"
#include "model/labels.h"
#include "model/taint.h"

#define DEFAULT_POD_SLOTS 110
enum { NODE_LIMIT = 1000000 };

#define ANNOTATION_TEMPLATE "podsim/template"
#define ANNOTATION_DERIVED "podsim/derived"
#define ANNOTATION_RECORDED "podsim/recorded"
#define ANNOTATION_COPY_OF "podsim/copy-of"
#define ANNOTATION_PRICE "podsim/price-per-hour"
#define ANNOTATION_KEEP_NODE "cluster-autoscaler.kubernetes.io/scale-down-disabled"

struct image {
    symbol name;
    int64_t bytes;
};
typedef LIST(struct image) image_list;

struct node_spec {
    symbol name, pool;
    label_set labels;
    label_set annotations; /* Empty unless the catalog keeps annotations. */
    taint_list taints;
    bool cordoned, is_not_ready;
    bool scale_down_disabled; /* The autoscaler may not remove it. */
    bool do_not_disrupt;      /* Karpenter may not. */
    bool is_template;         /* It is not in the cluster, and exists only for a trace to copy. */
    bool is_recorded;         /* The pods of its DaemonSets come from a recording. */
    /* It was made from a pool's settings or a trace's row, and was not a Node object in the original input. */
    bool is_derived;
    bool has_own_price; /* A provisioner chose its type, so the price of its pool's other nodes does not apply. */
    symbol original;    /* The name of the node in the input that this is a copy of, or its own name. */
    int64_t created_s;  /* Since 1970; 0 if it is unknown. */
    struct kubernetes_version kubelet_version;
    amount_list allocatable;
    int64_t reserved_millicpu, reserved_bytes; /* Its capacity minus its allocatable. */
    const struct local_devices *devices;       /* Those of its ResourceSlices, or NULL. */
    int64_t device_gpu_milli;                  /* The GPUs among them. */
    image_list images;
    symbol_list avoided_controllers; /* "Kind/uid", from the preferAvoidPods annotation. */
    double price_per_hour;           /* NaN if unknown. */
    struct where where;
};

typedef VEC(const struct node_spec *) node_specs;

struct node_spec *node_spec_read(struct read_context *in, const struct doc *object);

/* Makes a node with this name and the matching hostname label. The rest is copied from `like`. If `like` is NULL,
 * the node has only the default limit on pods and the labels that every kubelet sets. */
struct node_spec *node_spec_create(struct catalog *catalog, const char *name, const struct node_spec *like,
                                   struct where where);

/* Clears the state that a copied node got from its original: the cordon, the taints that follow from a node's state,
 * and the flags for not ready, recorded and scale-down disabled. */
void node_spec_clear_state(struct arena *arena, struct node_spec *node);

/* Sets a label, unless the value is empty. Setting the catalog's pool label also moves the node to that pool. */
void node_spec_set_label(struct catalog *catalog, struct node_spec *node, const char *key, const char *value);
void node_spec_set_allocatable(struct catalog *catalog, struct node_spec *node, int resource, int64_t value);

/* Sets each resource in a map of quantities. */
void node_spec_read_allocatable(struct read_context *in, struct node_spec *node, const struct doc *map);

/* Checks sizes that a person typed. It warns of a tiny amount of memory, and refuses a fraction of a GPU. */
void node_spec_check_sizes(struct read_context *in, const struct node_spec *node);

int64_t node_spec_allocatable(const struct node_spec *node, int resource);

/* The node's GPUs in thousandths, for the metrics. A device plugin and a ResourceSlice may list the same ones. */
static inline int64_t node_spec_gpus(const struct node_spec *node)
{
    return MAX(node_spec_allocatable(node, RESOURCE_GPU), node->device_gpu_milli);
}

/* These prefer the old failure-domain labels, as kube-scheduler does. They give the empty symbol if there is none. */
symbol node_spec_zone(const struct catalog *catalog, const struct node_spec *node);
symbol node_spec_region(const struct catalog *catalog, const struct node_spec *node);

/* The node's pool, or "default" if nothing gives it one. */
static inline symbol node_spec_pool(const struct catalog *catalog, const struct node_spec *node)
{
    return *node->pool ? node->pool : catalog->known.default_pool;
}
