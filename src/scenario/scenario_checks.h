/* What can be checked only once the cluster, the trace and the configuration are all known. */
#pragma once

#include "readers/traces/trace_builder.h"

/* Also puts the nodes in the order of their names. */
void scenario_check(struct read_context *in, const struct doc *settings, struct scenario *scenario,
                    const struct loaded_workload *workload);
