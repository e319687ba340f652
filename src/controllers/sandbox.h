/* A second view of the world's cluster, on which the scheduler's filters judge pods and nodes that are not there. It
 * catches up with the world only when it is asked to. */
#pragma once

#include "controllers/workloads/workloads.h"
#include "sched/pipeline.h"

struct sandbox;

/* Pods below the priority are left out. */
struct sandbox *sandbox_create(struct workloads *workloads, const struct scheduler_config *config,
                               int32_t least_priority);
void sandbox_destroy(struct sandbox *sandbox);

/* Takes back every change, and catches up. */
void sandbox_reset(struct sandbox *sandbox);
size_t sandbox_mark(const struct sandbox *sandbox);
void sandbox_roll_back(struct sandbox *sandbox, size_t mark);

/* The twin of a node that is present in the world. */
struct node *sandbox_node(const struct sandbox *sandbox, const struct node *real);
/* The twins of all of them. */
const node_array *sandbox_nodes(const struct sandbox *sandbox);
/* What a pod of the sandbox stands for; NULL for one that came with a new node. */
struct life *sandbox_life_of(const struct pod *pod);

/* A new node like the pattern, with its DaemonSets' pods and its static ones. */
struct node *sandbox_add_node(struct sandbox *sandbox, const struct node_spec *pattern);
void sandbox_place(struct sandbox *sandbox, struct node *node, struct life *life);
void sandbox_lift(struct sandbox *sandbox, struct node *node, const struct pod *pod);
/* No pod fits it from now on. */
void sandbox_close(struct sandbox *sandbox, struct node *node);

/* The first of the nodes on which the pod fits, going round from `*start` if that is given, and moving it on. Or NULL.
 */
struct node *sandbox_first_fit(struct sandbox *sandbox, const struct pod *pod, const node_array *nodes, size_t *start);
struct trial_verdict sandbox_try(struct sandbox *sandbox, const struct pod *pod, const struct node *node);
