/* Links pods to their controllers. A controller comes from a workload object, or is inferred from the owner references
 * of pods if the files lack the object. */
#pragma once

#include "readers/dumps/found_workloads.h"

/* Adds the controllers to `objects`, and sets `controller` and `revision` in each pod that one of them adopts. The pods
 * must already have their specs. */
void owners_link(struct read_context *in, const struct found_workloads *found, listed_pods *pods,
                 struct objects *objects);
