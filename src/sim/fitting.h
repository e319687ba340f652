/* How many more of one pod a cluster takes, once it has settled or its window is over. */
#pragma once

#include "sched/explanation.h"
#include "world/scenario.h"

struct fit_request {
    const char *name;
    const struct pod_spec *spec;
    struct pod_requests requests;
    size_t most;
    symbol_list excluded_nodes;
};

struct fitted_node {
    const char *name, *pool, *zone;
    size_t pods;
};

struct fitting {
    size_t pods;
    int64_t time_us;
    VEC(struct fitted_node) nodes; /* Those that take any, the fullest first. */
    struct explanation *next;      /* NULL if the most that was asked for fits. */
};

/* The pods go through the scheduler one by one. None preempts, and no node is added for them. */
void fitting_find(const struct scenario *scenario, uint64_t seed, const struct fit_request *request,
                  struct fitting *fitting);
void fitting_free(struct fitting *fitting);
