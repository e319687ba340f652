/* One run: a scenario and a seed in, results out. It touches nothing but its own state, so runs can share threads. */
#pragma once

#include <stdatomic.h>

#include "metrics/jobs.h"
#include "results/results.h"
#include "world/world.h"

struct sim_request {
    const struct scenario *scenario;
    uint64_t seed;
    struct observer observer; /* For whoever wants the pods' rows. */
    const atomic_bool *stop;  /* May be NULL. */

    /* Called now and then, with the share of the window that has passed. May be NULL. */
    void (*progress)(void *context, double share);
    void *context;
    job_listener *job_ended; /* For whoever wants the jobs' rows. It gets the observer's context. May be NULL. */
    symbol_list sized_pools; /* Those to which a capacity question may add nodes. */
};

/* False if the run was stopped or went past a limit; the results are then empty. They point into the scenario's
 * catalog. */
bool sim_run(const struct sim_request *request, struct results *results, struct error *err);
