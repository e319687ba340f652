/* A trace's own scale-ups and scale-downs, in pools whose size is now set by other means. */
#pragma once

#include "model/read_context.h"
#include "model/workload.h"
#include "world/fleet.h"

/* Gives each healthy node that the trace removes a cutoff at the cordon that led up to that. */
void traced_scaling_drop(struct read_context *in, const struct workload *workload, struct fleet *fleet);
