/* A view of the cluster: which pods are on which nodes, with the indexes that schedulers read. It plays the parts of
 * kube-scheduler's cache and snapshot, in pkg/scheduler/backend/cache. Plugins only read it. The scheduler and the
 * world change it, through these functions. */
#pragma once

#include "cluster/columns.h"
#include "cluster/devices.h"
#include "cluster/telemetry.h"
#include "cluster/topology_counts.h"
#include "cluster/volumes.h"
#include "model/objects.h"
#include "model/typical_pod.h"

struct zone {
    symbol region, name;
    node_array nodes;
};

struct cached_image {
    int64_t bytes; /* The size that the first node with the image reported. */
    size_t node_count;
    VEC(uint64_t) nodes; /* Bits by node id. */
};

/* The images that a node's status lists. */
struct node_images {
    VEC(struct image) listed;
};

struct priority_count {
    int32_t priority;
    size_t pods;
};

/* Lets a plugin keep its own accounts as the cluster changes. Either hook may be NULL. */
struct cluster_listener {
    void *context;
    void (*count_pod)(void *context, const struct pod *pod, const struct node *node, int sign);
    void (*measured)(void *context); /* Called after each new measurement in `telemetry`. */
};

/* How often one verb of one extender was called. */
struct extender_calls {
    const char *extender, *verb;
    uint64_t made, failed;
};

struct cluster {
    const struct catalog *catalog;
    const struct objects *objects;

    /* Whoever makes the view sets these. */
    struct kubernetes kubernetes;
    uint64_t seed;
    int64_t now_us;
    typical_pods typical_pods;
    struct telemetry telemetry;

    /* Listeners are never removed, so add or remove no pod after one has been freed. */
    VEC(struct cluster_listener) listeners;
    struct warnings warnings; /* From plugins, for the user. */
    uint64_t version;         /* Rises with every change. */
    uint64_t node_version;    /* Rises when a node comes, goes or is edited. */
    uint64_t hold_changes;    /* Rises when a waiting pod is held back for another reason. */
    VEC(struct extender_calls) extender_calls;
    node_array nodes; /* By id, including nodes that have left. */
    node_array order; /* The present nodes, with zones interleaved as in kube-scheduler's nodeTree. */
    struct columns columns;
    struct topology_counts *topology_counts;
    struct volumes volumes;
    struct devices devices;
    VEC(struct budget) budgets; /* The PodDisruptionBudgets. Their controller writes each `disruptions_allowed`. */
    uint64_t budgets_version;   /* Rises when the budgets are replaced. */
    VEC(struct priority_count) priorities; /* The priorities of the placed pods, lowest first. */
    size_t soft_taint_count;               /* The number of PreferNoSchedule taints on all present nodes. */
    size_t assumed_request_count;          /* Placed pods that are scored with other values than they request. */
    struct arena arena;                    /* For whatever must last as long as the view. */
    VEC(struct zone) zones;
    bool order_is_stale;
    struct map nodes_by_name, images_by_name;
    VEC(struct cached_image *) images;
    VEC(struct node_images) node_images; /* By node id. It ends at the last node that has ever had an image. */
};

/* An empty cluster. Borrows both arguments. */
struct cluster *cluster_create(const struct catalog *catalog, const struct objects *objects);
void cluster_destroy(struct cluster *cluster);

/* The node of this name, present or not; NULL if there never was one. */
struct node *cluster_find_node(const struct cluster *cluster, symbol name);

/* No node of that name may be present. A node that comes back with the same spec still has its images. */
struct node *cluster_add_node(struct cluster *cluster, const struct node_spec *spec);

/* The node must hold no pods. Pods that are nominated to it stay nominated. */
void cluster_remove_node(struct cluster *cluster, struct node *node);

void cluster_set_cordon(struct cluster *cluster, struct node *node, bool cordoned);

/* Leaves the node with one taint of this key for each of `effects`, and no other. Returns whether that is a change. */
bool cluster_set_taint(struct cluster *cluster, struct node *node, symbol key, unsigned effects);

/* Replaces the labels, taints and allocatable resources of a present node. Its pods and images stay. */
void cluster_edit_node(struct cluster *cluster, struct node *node, const struct node_spec *spec);

image_list cluster_node_images(const struct cluster *cluster, const struct node *node);
/* Replaces the node's images with copies of these, which must not be the list from cluster_node_images. Only scores
 * depend on images, so no version rises. */
void cluster_set_images(struct cluster *cluster, const struct node *node, image_list images);

/* Brings `order`, `columns` and the nodes' positions up to date after nodes came or went. */
void cluster_refresh(struct cluster *cluster);

/* The pod must not move in memory until it is removed. `cards` is the mask of the GPU cards that it takes. It
 * also gets the devices that it claims. */
void cluster_add_pod(struct cluster *cluster, struct node *node, const struct pod *pod, uint64_t cards);
void cluster_remove_pod(struct cluster *cluster, struct node *node, const struct pod *pod);

/* Overwrites a pod on the node with `updated`, which may differ from it in the spec and the requests. */
void cluster_update_pod(struct cluster *cluster, struct node *node, struct pod *pod, const struct pod *updated);

/* A terminating pod keeps its resources until it is removed. */
void cluster_mark_terminating(struct cluster *cluster, struct node *node, const struct pod *pod, bool preempted);

void cluster_add_nominee(struct cluster *cluster, struct node *node, const struct pod *pod);
void cluster_remove_nominee(struct cluster *cluster, struct node *node, const struct pod *pod);

/* Call this after a pod that is nominated to the node has been updated. */
void cluster_note_nominees_changed(struct cluster *cluster, struct node *node);

typedef LIST(struct budget) budget_list;

/* Replaces all the PodDisruptionBudgets with copies of these. */
void cluster_set_budgets(struct cluster *cluster, budget_list budgets);
/* Frees the devices of a claim that the input shows as allocated, and that no pod uses. */
void cluster_deallocate(struct cluster *cluster, struct shared_claim *claim);
/* Replaces the objects that plugins consult, and the storage. */
void cluster_set_objects(struct cluster *cluster, const struct objects *objects);

static inline bool cluster_has_pod_below(const struct cluster *cluster, int32_t priority)
{
    return cluster->priorities.count && cluster->priorities.items[0].priority < priority;
}

/* NULL if no node has ever had the image. */
static inline const struct cached_image *cluster_find_image(const struct cluster *cluster, symbol name)
{
    return map_get(&cluster->images_by_name, (uintptr_t)name);
}

static inline bool node_has_image(const struct node *node, const struct cached_image *image)
{
    return node->id / WORD_BITS < image->nodes.count && bits_has(image->nodes.items, node->id);
}

/* Recomputes every cached total from the placed pods, and aborts on a difference. */
void cluster_check(struct cluster *cluster);
