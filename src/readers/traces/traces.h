/* A scenario's workload: its traces, cut to size, and what it generates. */
#pragma once

#include "readers/traces/survey.h"

/* `cluster_tables` are those of the cluster's files that formats_take. */
void traces_read(struct read_context *in, const struct doc *settings, const struct doc *cluster_tables,
                 const struct objects *objects, struct surveyed_workload *result);
