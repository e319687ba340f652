/* Makes many runs on all cores, and stores each as it ends. */
#pragma once

#include <stdatomic.h>

#include "results/results.h"
#include "store/store.h"
#include "world/scenario.h"

struct job {
    const struct scenario *scenario;
    uint64_t seed;
    bool done; /* A job that starts as done is left alone. */
    int64_t run_id;
    struct metrics metrics;
};
typedef VEC(struct job) job_array;

struct run_pool {
    struct store *store;
    int64_t experiment_id;
    size_t threads;
    bool keeps_pods;
    symbol_list sized_pools; /* Those to which a capacity question may add nodes. */
    atomic_bool *stop;       /* The runner sets it too, if the store fails. */

    /* Hears how many of the jobs that were left to do are done, in fractions. Calls never overlap. May be NULL. */
    void (*progress)(void *context, double done, size_t total);
    void *context;
};

/* Runs get their ids in the jobs' order, however many threads there are. Returns whether all jobs are done. */
bool run_pool_run(const struct run_pool *pool_of_runs, job_array *jobs);
