/* The pods of one round, and the network that a cost model makes of them. */
#pragma once

#include "architectures/flow/network.h"
#include "architectures/parts.h"

struct task {
    struct queued_pod *queued;
    struct node *home; /* Where it runs, if it might be moved; it is lifted off while the network is built. */
    uint64_t cards;
    size_t class; /* Numbered in the order of the line. */
    size_t place;
    int32_t vertex; /* SINK if it was left out, as it fits nowhere. */
};

typedef struct {
    struct task *items;
    size_t count;
} task_list;

struct round {
    struct scheduling *scheduling;
    VEC(struct task) tasks;                 /* Class by class. */
    VEC(struct queued_pod *) placed_singly; /* Where they may go depends on where the others do. */
    size_t arcs_kept;                       /* For each class. As many as there are tasks leave the optimum as it is. */
    struct network network;
};

/* Without `prunes` every arc is kept. */
void round_build(struct round *round, struct scheduling *scheduling, bool prunes);
void round_free(struct round *round);

/* For the cost models. The tasks of the class that begins at `first`; none at the end, or once the network is full. */
task_list round_class_at(const struct round *round, size_t first);
/* How many such pods a node that passes the filters has room for. */
size_t node_slots_for(const struct node *node, const struct pod *pod);

void poseidon_build(struct round *round);
void quincy_build(struct round *round);
/* Whether moving the pod could gain more than the work that it would lose. */
bool quincy_might_move(const struct pod *pod, int64_t now_us);
