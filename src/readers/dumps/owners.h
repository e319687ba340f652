/* Makes the controllers: from the workload objects, and from the pods whose owners the files lack. */
#pragma once

#include "readers/dumps/found_workloads.h"

/* Adds them to `objects`, and tells each of the pods, which must have specs, which one adopts it. */
void owners_link(struct read_context *in, const struct found_workloads *found, listed_pods *pods,
                 struct objects *objects);
