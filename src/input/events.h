/* A scenario's `events` and `failures`. */
#pragma once

#include "input/traces/survey.h"
#include "world/scenario.h"

/* The scenario must have its nodes and its controllers. This settles its window. */
void events_read(struct reading *in, const struct doc *settings, const struct surveyed_workload *workload,
                 struct scenario *scenario);
