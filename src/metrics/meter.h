/* The meter measures a run. It observes the world, and fills in the results. */
#pragma once

#include "metrics/jobs.h"
#include "results/results.h"
#include "world/world.h"

struct meter;

/* All of these may be left zero. */
struct meter_options {
    symbol_list sized_pools; /* A pod that more nodes of these pools would hold is not unplaceable. */
    job_listener *job_ended; /* Gets each job's record, with `context`. */
    void *context;
};

/* Call this before the world starts. The meter borrows all that it is given. */
struct meter *meter_create(struct world *world, const struct scenario *scenario, struct meter_options options,
                           struct results *results);
void meter_destroy(struct meter *meter);

/* Completes the results, once the world has finished. */
void meter_report(struct meter *meter);
