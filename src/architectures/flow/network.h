/* A flow network in which each pod is one unit, on its way to a sink. */
#pragma once

#include "architectures/flow/solver.h"
#include "cluster/node.h"

enum { SINK = 0 };

struct network {
    VEC(int32_t) supplies;       /* By vertex. */
    VEC(struct node *) machines; /* By vertex: where a pod that passes through it goes, or NULL. */
    VEC(struct arc) arcs;
    VEC(size_t) first_used; /* By vertex: an arc that leaves it with flow, counting from 1. */
    VEC(size_t) next_used;  /* By arc, likewise. */
};

/* The first vertex is the sink. */
int32_t network_add_vertex(struct network *network, int32_t supply, struct node *machine);

static inline void network_add_arc(struct network *network, int32_t from, int32_t to, size_t capacity, int64_t cost)
{
    vec_push(&network->arcs, (struct arc){from, to, (int32_t)capacity, .cost = cost});
}

/* Returns the least cost. Every supply must have a way to the sink. */
int64_t network_solve(struct network *network);

/* Uses up one unit of the solution that starts at the vertex. Returns its machine, or NULL. */
struct node *network_follow(struct network *network, int32_t vertex);

void network_free(struct network *network);
