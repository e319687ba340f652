/* A scenario's `events`, `failures` and `outage`. */
#pragma once

#include "readers/traces/survey.h"
#include "world/scenario.h"

/* The scenario must have its nodes and its controllers. This settles its window. */
void events_read(struct read_context *in, const struct doc *settings, const struct surveyed_workload *workload,
                 struct scenario *scenario);

#define USUAL_RECOVER_WITHIN_US (15 * MINUTE_US)
/* An outage is a failure for good that leaves the window as it is, so it is read last. */
void outage_read(struct read_context *in, const struct doc *setting, const struct surveyed_workload *workload,
                 struct scenario *scenario);
