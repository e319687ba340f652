/* Sizes a pool that gives a `load`. Its count, and perhaps the size of its nodes, follow from the workload. */
#pragma once

#include "instances/type_list.h"
#include "model/objects.h"
#include "model/read_context.h"
#include "model/workload.h"

/* What the pods of a workload ask for, by resource. */
struct need {
    double mean[RESOURCE_LIMIT]; /* The mean of the requests over the trace, if no pod waited. */
    int64_t largest[RESOURCE_LIMIT];
};

struct need need_measure(const struct workload *workload);

/* Returns a copy of cluster.pools in which the pool with a `load` has its count and its sizes. The workload's need is
 * measured unless `known` gives it. */
const struct doc *pools_size_to_load(struct read_context *in, const struct doc *pools, const struct objects *objects,
                                     struct type_list *types, const struct workload *workload,
                                     const struct need *known);
