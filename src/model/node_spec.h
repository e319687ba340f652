/* A node as the input describes it. */
#pragma once

#include "model/amounts.h"
#include "model/labels.h"
#include "model/taint.h"

enum { DEFAULT_POD_SLOTS = 110, NODE_LIMIT = 1000000 };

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

struct node_spec {
    symbol name, pool;
    label_set labels;
    label_set annotations; /* If the catalog keeps them. */
    taint_list taints;
    bool cordoned, is_not_ready;
    bool is_kept;      /* The autoscaler may not remove it. */
    bool is_template;  /* Only for a trace to copy. */
    bool is_recorded;  /* A recording has its DaemonSets' pods. */
    bool is_derived;   /* It was made from a pool's setting or a trace's row, and was no Node of the first input. */
    symbol original;   /* The node of the input that this is, or is a copy of. */
    int64_t created_s; /* Since 1970; 0 if it is unknown. */
    amount_list allocatable;
    int64_t reserved_millicpu, reserved_bytes; /* Its capacity, less that. */
    LIST(struct image) images;
    symbol_list avoided_controllers; /* "Kind/uid", from the preferAvoidPods annotation. */
    double price_per_hour;           /* NaN if unknown. */
    struct where where;
};

typedef VEC(const struct node_spec *) node_specs;

struct node_spec *node_spec_read(struct read_context *in, const struct doc *object);

/* A node with its hostname label, a copy of everything else in `like` (which may be NULL), and else only pod slots and
 * a kubelet's usual labels. */
struct node_spec *node_spec_create(struct catalog *catalog, const char *name, const struct node_spec *like,
                                   struct where where);

/* Takes from a copy all that came of what had happened to its original. */
void node_spec_make_fresh(struct arena *arena, struct node_spec *node);
/* Does nothing for an empty value. The catalog's pool label also moves the node to that pool. */
void node_spec_set_label(struct catalog *catalog, struct node_spec *node, const char *key, const char *value);
void node_spec_set_allocatable(struct catalog *catalog, struct node_spec *node, int resource, int64_t value);

/* Sets each resource in a map of quantities. */
void node_spec_read_allocatable(struct read_context *in, struct node_spec *node, const struct doc *map);

/* For sizes that a person typed. */
void node_spec_check_sizes(struct read_context *in, const struct node_spec *node);

int64_t node_spec_allocatable(const struct node_spec *node, int resource);

/* These prefer the old failure-domain labels, as kube-scheduler does. They give the empty symbol if there is none. */
symbol node_spec_zone(const struct catalog *catalog, const struct node_spec *node);
symbol node_spec_region(const struct catalog *catalog, const struct node_spec *node);

/* "default" if nothing gives it one. */
static inline symbol node_spec_pool(const struct catalog *catalog, const struct node_spec *node)
{
    return *node->pool ? node->pool : catalog->known.default_pool;
}
