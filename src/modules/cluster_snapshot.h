/* A copy of the world's cluster for what-if questions. A controller adds nodes and moves pods in it, runs the
 * scheduler's filters, and reverts its changes. The copy follows the world only when it is reset. It plays the part
 * of ClusterSnapshot in cluster-autoscaler/simulator/clustersnapshot. */
#pragma once

#include "sched/pipeline.h"
#include "world/world.h"

struct cluster_snapshot;

/* The snapshot is empty until its first reset. It leaves out the pods below `min_priority`. */
struct cluster_snapshot *snapshot_create(struct world *world, const struct scheduler_config *config,
                                         int32_t min_priority);
void snapshot_destroy(struct cluster_snapshot *snapshot);

/* Reverts every change, and copies the world's present state. */
void snapshot_reset(struct cluster_snapshot *snapshot);
/* Returns a mark of the present state, for snapshot_revert. */
size_t snapshot_fork(const struct cluster_snapshot *snapshot);
/* Undoes the changes that were made after the mark. The mark 0 is the state after the last reset. */
void snapshot_revert(struct cluster_snapshot *snapshot, size_t mark);

/* Returns the copy of a node that is present in the world. */
struct node *snapshot_node(const struct cluster_snapshot *snapshot, const struct node *real);
/* Returns the copies of all the world's present nodes, in the scheduler's order. */
const node_array *snapshot_nodes(const struct cluster_snapshot *snapshot);
/* Returns the instance of which this pod is a copy, or NULL for a pod that came with an added node. */
struct pod_instance *snapshot_instance_of(const struct pod *pod);

/* Adds a new node like the template, with its DaemonSets' pods and its static pods. */
struct node *snapshot_add_node(struct cluster_snapshot *snapshot, const struct node_spec *node_template);
void snapshot_add_pod(struct cluster_snapshot *snapshot, struct node *node, struct pod_instance *instance);
/* `pod` is the snapshot's own copy, from the node's list of pods. */
void snapshot_remove_pod(struct cluster_snapshot *snapshot, struct node *node, const struct pod *pod);
/* Makes snapshot_first_fit skip the node. */
void snapshot_exclude_node(struct cluster_snapshot *snapshot, struct node *node);
bool snapshot_excludes(const struct cluster_snapshot *snapshot, const struct node *node);
/* Excludes the node and takes it out with all its pods, so that it is no longer a domain of any topology. */
void snapshot_remove_node(struct cluster_snapshot *snapshot, struct node *node);

/* Returns the first of the nodes on which the pod fits, or NULL. If `start` is not NULL, the search begins at that
 * index and wraps around, and `start` is then set to just after the node that was found. */
struct node *snapshot_first_fit(struct cluster_snapshot *snapshot, const struct pod *pod, const node_array *nodes,
                                size_t *start);
/* Runs the filters for the pod on one node. */
struct trial_result snapshot_try(struct cluster_snapshot *snapshot, const struct pod *pod, const struct node *node);
