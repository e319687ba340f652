/* The checks that need the cluster, the trace and the configuration together. */
#pragma once

#include "readers/traces/trace_builder.h"

/* Checks the nodes, the pools and the profiles. It also sorts the scenario's nodes by name. */
void scenario_check(struct read_context *in, const struct doc *settings, struct scenario *scenario,
                    const struct loaded_workload *workload);

/* Refuses an applied workload that a recording replays, because it would change nothing or run twice. */
void scenario_check_applied(struct read_context *in, const struct objects *cluster, const struct workload *workload);

/* Refuses a profile that would place pods without the devices that they claim. Call it when all pods have been read. */
void scenario_check_claims(struct read_context *in, const struct scenario *scenario);
