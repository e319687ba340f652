/* Settles what becomes of pods that name a PriorityClass or a RuntimeClass which the input lacks. */
#pragma once

#include "model/objects.h"
#include "readers/dumps/found_workloads.h"

/* Call this once the classes that dumped pods imply are known. If the input lists no class of the kind, it is an error
 * for anything that makes pods, unless the admission skips what is unknown. Otherwise a stand-in is added. */
void missing_classes_settle(struct read_context *in, const struct found_workloads *workloads, struct objects *objects);
