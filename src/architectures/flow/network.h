/* A flow network in which each pod is one unit of flow on its way to a sink. */
#pragma once

#include "architectures/flow/solver.h"
#include "cluster/node.h"

enum { SINK = 0 };

struct network {
    VEC(int32_t) supplies;       /* Indexed by vertex: how many pods start there. */
    VEC(struct node *) machines; /* Indexed by vertex: the node for a pod that passes through it, or NULL. */
    VEC(struct arc) arcs;
    /* The arcs that carry flow out of each vertex, as linked lists. `first_used` is indexed by vertex, and
     * `next_used` by arc. Each entry is an arc's index plus 1, and 0 ends a list. */
    VEC(size_t) first_used;
    VEC(size_t) next_used; /* By arc, likewise. */
};

/* Adds a vertex, and returns its index. The first vertex that is added is the sink. */
int32_t network_add_vertex(struct network *network, int32_t supply, struct node *machine);

static inline void network_add_arc(struct network *network, int32_t from, int32_t to, size_t capacity, int64_t cost)
{
    vec_push(&network->arcs, (struct arc){from, to, (int32_t)capacity, .cost = cost});
}

/* Finds the flow of minimum cost, and returns that cost. Every supply must have a path to the sink. */
int64_t network_solve(struct network *network);

/* Follows one unit of the solution from the vertex, and removes it from the flow. Returns the node that it reaches,
 * or NULL if the pod stays unscheduled. */
struct node *network_follow(struct network *network, int32_t vertex);

void network_free(struct network *network);
