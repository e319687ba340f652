/* Workloads that wait for Kueue, which podsim does not simulate. */
#pragma once

#include "readers/dumps/found_workloads.h"

/* Returns the Kueue queue that has yet to admit the workload's pods, or NULL. */
symbol kueue_queue_of(struct read_context *in, const struct doc *object, const char *kind);

/* Reports the first workload that is in such a queue: as an error or, with `skips_unknown`, as a warning. */
void queued_workloads_refuse(struct read_context *in, const struct found_workloads *found, bool skips_unknown);
