/* Watches a world and measures it. */
#pragma once

#include "metrics/jobs.h"
#include "metrics/results.h"
#include "world/world.h"

struct meter;

/* All zero will do. */
struct meter_options {
    symbol_list sized_pools; /* A pod that more nodes of these pools would hold is not unplaceable. */
    job_listener *job_ended;
    void *context;
};

/* Call this before the world is populated. Borrows what it is given. */
struct meter *meter_create(struct world *world, const struct scenario *scenario, struct meter_options options,
                           struct results *results);
void meter_destroy(struct meter *meter);

/* Closes the world and fills in the results. */
void meter_finish(struct meter *meter, struct workloads *workloads);
