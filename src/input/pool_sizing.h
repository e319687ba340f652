/* Pools that state a load, and leave their count and perhaps their nodes' size to the workload. */
#pragma once

#include "model/objects.h"
#include "model/reading.h"
#include "model/workload.h"

/* A copy of cluster.pools with those filled in. */
const struct doc *pools_size_to_load(struct reading *in, const struct doc *pools, const struct objects *objects,
                                     const struct workload *workload);
