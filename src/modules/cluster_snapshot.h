/* A second view of the world's cluster, on which the scheduler's filters judge pods and nodes that are not there. It
 * catches up with the world only when it is asked to. */
#pragma once

#include "sched/pipeline.h"
#include "world/world.h"

struct cluster_snapshot;

/* Pods below the priority are left out. */
struct cluster_snapshot *snapshot_create(struct world *world, const struct scheduler_config *config,
                                         int32_t min_priority);
void snapshot_destroy(struct cluster_snapshot *snapshot);

/* Takes back every change, and catches up. */
void snapshot_reset(struct cluster_snapshot *snapshot);
size_t snapshot_mark(const struct cluster_snapshot *snapshot);
void snapshot_roll_back(struct cluster_snapshot *snapshot, size_t mark);

/* The twin of a node that is present in the world. */
struct node *snapshot_node(const struct cluster_snapshot *snapshot, const struct node *real);
/* The twins of all of them. */
const node_array *snapshot_nodes(const struct cluster_snapshot *snapshot);
/* What a pod of the sandbox stands for; NULL for one that came with a new node. */
struct pod_instance *snapshot_instance_of(const struct pod *pod);

/* A new node like the pattern, with its DaemonSets' pods and its static ones. */
struct node *snapshot_add_node(struct cluster_snapshot *snapshot, const struct node_spec *pattern);
void snapshot_place(struct cluster_snapshot *snapshot, struct node *node, struct pod_instance *instance);
void snapshot_lift(struct cluster_snapshot *snapshot, struct node *node, const struct pod *pod);
/* No pod fits it from now on. */
void snapshot_close(struct cluster_snapshot *snapshot, struct node *node);

/* The first of the nodes on which the pod fits, going round from `*start` if that is given, and moving it on. Or NULL.
 */
struct node *snapshot_first_fit(struct cluster_snapshot *snapshot, const struct pod *pod, const node_array *nodes,
                                size_t *start);
struct trial_result snapshot_try(struct cluster_snapshot *snapshot, const struct pod *pod, const struct node *node);
