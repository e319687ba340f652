/* A thread pool that makes many simulation runs at once, and stores each run as it ends. */
#pragma once

#include <stdatomic.h>

#include "results/results.h"
#include "store/store.h"
#include "world/scenario.h"

struct planned_run {
    const struct scenario *scenario;
    uint64_t seed;
    bool done; /* The pool skips a run that is already marked as done. */
    int64_t run_id;
    struct metrics metrics;
};
typedef VEC(struct planned_run) planned_run_array;

struct run_pool {
    struct store *store;
    int64_t experiment_id;
    size_t threads;
    bool keeps_pods;         /* Whether to store a row for each pod and job. */
    symbol_list sized_pools; /* The node pools that `podsim capacity` may add nodes to. */
    /* Set this to stop the runs. The pool sets it too if the store fails. */
    atomic_bool *stop;

    /* Reports how many of the `total` runs that were left to make are done, counting fractions of runs in progress.
     * Calls never overlap. May be NULL. */
    void (*progress)(void *context, double done, size_t total);
    void *context;
};

/* Makes the runs, and returns whether all of them are done. They get their ids in the order of the array, however
 * many threads there are. */
bool run_pool_run(const struct run_pool *run_pool, planned_run_array *runs);
