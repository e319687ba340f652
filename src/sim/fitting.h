/* Finds how many more copies of one pod fit into a cluster, or on which nodes a DaemonSet does, once the cluster has
 * settled or its window is over. */
#pragma once

#include "sched/explanation.h"
#include "world/scenario.h"

struct fit_request {
    const char *name;
    const struct pod_spec *spec;
    struct pod_requests requests;
    size_t max_pods;
    symbol_list excluded_nodes;
    symbol daemon_set; /* If the pod is a DaemonSet's: its NAMESPACE/KIND/NAME. Otherwise NULL. */
};

struct fitted_node {
    const char *name, *pool, *zone;
    size_t pods;
};

/* A node that needs a pod of the DaemonSet, and has no room for it. */
struct misfit {
    struct fitted_node node;
    struct explanation *why;
};

struct fitting {
    size_t pods;
    int64_t time_us;
    VEC(struct fitted_node) nodes; /* The nodes that got any copies, with the most copies first. */
    struct explanation *next;      /* Why the next copy does not fit, or NULL if `max_pods` copies fit. */
    /* For a DaemonSet, these take the place of `next`. The unsuited nodes are those that its pods are not meant for. */
    VEC(struct misfit) misfits;
    size_t unsuited_nodes;
};

/* The copies go through the scheduler one by one. None of them preempts, and no node is added for them. */
void fitting_find(const struct scenario *scenario, uint64_t seed, const struct fit_request *request,
                  struct fitting *fitting);
void fitting_free(struct fitting *fitting);
