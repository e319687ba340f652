/* The pods of one round, and the network that a cost model makes of them. */
#pragma once

#include "architectures/flow/network.h"
#include "architectures/parts.h"

/* A pod that takes part in the flow. */
struct task {
    struct queued_pod *queued;
    /* For a running pod that might be moved, its node; otherwise NULL. The pod is taken off the node while the
     * network is built. */
    struct node *current_node;
    uint64_t cards;
    const struct holding *devices;
    size_t class; /* Classes are numbered in the order of the job queue. */
    size_t place;
    int32_t vertex; /* SINK if the task is not in the network, as when it fits nowhere. */
};

typedef struct {
    struct task *items;
    size_t count;
} task_list;

struct round {
    struct scheduling *scheduling;
    VEC(struct task) tasks; /* Sorted by class. */
    /* Pods that are placed one at a time after the flow, because where they may go depends on the other pods. */
    VEC(struct queued_pod *) placed_singly;
    /* How many arcs each class keeps. Keeping as many as the round has tasks does not change the optimum. */
    size_t arcs_kept;
    struct network network;
};

/* Builds the network for all the pods in the job queue. If `prunes` is false, every arc is kept. */
void round_build(struct round *round, struct scheduling *scheduling, bool prunes);
void round_free(struct round *round);

/* For the cost models: returns the tasks of the class that begins at index `first`. The list is empty after the last
 * class, and once the network is full. */
task_list round_class_at(const struct round *round, size_t first);

/* How many copies of the pod fit on a node that passes its filters. It is at least 1. */
size_t node_slots_for(const struct node *node, const struct pod *pod);

void poseidon_build(struct round *round);
void quincy_build(struct round *round);

/* Whether moving a running pod nearer to its input could gain more than the work that it would lose. */
bool quincy_might_move(const struct pod *pod, int64_t now_us);
