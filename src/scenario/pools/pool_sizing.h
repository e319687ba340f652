/* Pools that state a load, and leave their count and perhaps their nodes' size to the workload. */
#pragma once

#include "model/objects.h"
#include "model/read_context.h"
#include "model/workload.h"

/* What the pods of a workload ask for, by resource. */
struct need {
    double mean[RESOURCE_LIMIT]; /* Over the trace, if no pod waited. */
    int64_t largest[RESOURCE_LIMIT];
};

struct need need_measure(const struct workload *workload);

/* A copy of cluster.pools with those filled in. The need of the workload is measured unless it is `known`. */
const struct doc *pools_size_to_load(struct read_context *in, const struct doc *pools, const struct objects *objects,
                                     const struct workload *workload, const struct need *known);
