/* Finds the typical pods of a workload, against which GPU fragmentation is measured. */
#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

/* Returns the commonest kinds of pod, which together make up 95% of the pods of the trace and the cluster. */
typical_pods typical_pods_find(struct read_context *in, const struct scenario *scenario);
