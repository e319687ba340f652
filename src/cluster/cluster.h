/* A view of the cluster: which pods are on which nodes, with the indexes that schedulers read. Plugins read it; the
 * scheduler and the world change it, through these functions. */
#pragma once

#include "cluster/columns.h"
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
    int64_t bytes; /* As first reported. */
    size_t node_count;
    VEC(uint64_t) nodes; /* Bits by node id. */
};

struct priority_count {
    int32_t priority;
    size_t pods;
};

/* A plugin's way to keep accounts of its own. Either hook may be NULL. */
struct follower {
    void *context;
    void (*count_pod)(void *context, const struct pod *pod, const struct node *node, int sign);
    void (*measured)(void *context); /* The telemetry is new. */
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
    uint64_t seed;
    int64_t now_us;
    typical_pods typical_pods;
    struct telemetry telemetry;

    VEC(struct follower) followers; /* No pod may come or go once one of them has ceased to exist. */
    struct warnings warnings;       /* From plugins, for the user. */
    uint64_t version;               /* Rises with every change. */
    uint64_t node_version;          /* Rises when a node comes, goes or is edited. */
    uint64_t hold_changes;          /* Rises when a waiting pod is held back for another reason. */
    VEC(struct extender_calls) extender_calls;
    node_array nodes; /* By id, absent ones too. */
    node_array order; /* The present ones, zones interleaved, as kube-scheduler walks them. */
    struct columns columns;
    struct topology_counts *topology_counts;
    struct volumes volumes;
    int32_t *disruptions_allowed;          /* By budget. Whoever keeps the budgets up to date writes these. */
    VEC(struct priority_count) priorities; /* Of the placed pods, rising. */
    size_t soft_taint_count;               /* PreferNoSchedule, over all present nodes. */
    size_t assumed_request_count;          /* Placed pods that are scored with other values than they request. */
    struct arena arena;                    /* For whatever must last as long as the view. */
    VEC(struct zone) zones;
    bool order_is_stale;
    struct map nodes_by_name, images_by_name;
    VEC(struct cached_image *) images;
};

/* An empty cluster. Borrows both arguments. */
struct cluster *cluster_create(const struct catalog *catalog, const struct objects *objects);
void cluster_destroy(struct cluster *cluster);

/* The node of this name, present or not; NULL if there never was one. */
struct node *cluster_find_node(const struct cluster *cluster, symbol name);

/* No node of that name may be present. */
struct node *cluster_add_node(struct cluster *cluster, const struct node_spec *spec);

/* The node must hold no pods. It keeps its nominees. */
void cluster_remove_node(struct cluster *cluster, struct node *node);

void cluster_set_cordon(struct cluster *cluster, struct node *node, bool cordoned);
/* Leaves the node with one taint of this key for each of `effects`, and no other. Returns whether that is a change. */
bool cluster_set_taint(struct cluster *cluster, struct node *node, symbol key, unsigned effects);
/* Gives a present node other labels, taints, sizes and images. Its pods stay. */
void cluster_edit_node(struct cluster *cluster, struct node *node, const struct node_spec *spec);

/* Brings `order`, `columns` and the nodes' positions up to date after nodes came or went. */
void cluster_refresh(struct cluster *cluster);

/* The pod must stay where it is in memory until it is removed. */
void cluster_add_pod(struct cluster *cluster, struct node *node, const struct pod *pod, uint64_t cards);
void cluster_remove_pod(struct cluster *cluster, struct node *node, const struct pod *pod);
void cluster_mark_terminating(struct cluster *cluster, struct node *node, const struct pod *pod, bool preempted);

void cluster_add_nominee(struct cluster *cluster, struct node *node, const struct pod *pod);
void cluster_remove_nominee(struct cluster *cluster, struct node *node, const struct pod *pod);

static inline bool cluster_has_pod_below(const struct cluster *cluster, int32_t priority)
{
    return cluster->priorities.count && cluster->priorities.items[0].priority < priority;
}

/* NULL if no node has ever had it. */
static inline const struct cached_image *cluster_find_image(const struct cluster *cluster, symbol name)
{
    return map_get(&cluster->images_by_name, (uintptr_t)name);
}

static inline bool node_has_image(const struct node *node, const struct cached_image *image)
{
    return node->id / WORD_BITS < image->nodes.count && bits_has(image->nodes.items, node->id);
}

/* Recomputes every cached total from the residents, and aborts on a difference. */
void cluster_check(struct cluster *cluster);
