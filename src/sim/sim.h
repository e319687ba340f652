/* One run turns a scenario and a seed into results. It changes nothing but its own state, so runs can go on in
 * parallel threads. */
#pragma once

#include <stdatomic.h>

#include "metrics/jobs.h"
#include "results/results.h"
#include "world/world.h"

struct sim_request {
    const struct scenario *scenario;
    uint64_t seed;
    struct observer observer; /* For a caller that wants the pods' rows. */
    const atomic_bool *stop;  /* May be NULL. */

    /* Called now and then, with the share of the window that has passed. May be NULL. */
    void (*progress)(void *context, double share);
    void *context;
    /* For a caller that wants the jobs' rows. It gets the observer's context. May be NULL. */
    job_listener *job_ended;
    symbol_list sized_pools; /* The pools to which a capacity search may add nodes. */
    /* Called with the observer's context when the run is over, while its pods are still there. May be NULL. */
    void (*inspect)(void *context, struct world *world);
};

/* Returns false if the run was stopped or went past a limit, and the results are then empty. The results point into
 * the scenario's catalog, which must outlive them. */
bool sim_run(const struct sim_request *request, struct results *results, struct error *err);
