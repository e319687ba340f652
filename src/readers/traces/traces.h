/* Loads a scenario's workload: reads its traces, cuts them to a window or a sample, and reads its generator. */
#pragma once

#include "readers/traces/trace_builder.h"

/* `settings` is the whole scenario. `cluster_tables` lists the cluster's files that formats_accept_cluster_file
 * accepted. */
void traces_read(struct read_context *in, const struct doc *settings, const struct doc *cluster_tables,
                 const struct objects *objects, struct loaded_workload *result);
