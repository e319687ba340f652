/* Drops a trace's own scale-ups and scale-downs from the pools that are autoscaled or given a count. */
#pragma once

#include "model/read_context.h"
#include "model/workload.h"
#include "world/fleet.h"

/* Gives a cutoff to each healthy node of such a pool that the trace removes. From then on the trace's events for the
 * node are ignored. The cutoff is at the cordon that preceded the removal, if there was one. */
void traced_scaling_drop(struct read_context *in, const struct workload *workload, struct fleet *fleet);
