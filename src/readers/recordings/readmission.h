/* The cluster's files are read before the recording is, so their pods were admitted without the Namespaces,
 * PriorityClasses and LimitRanges that only the recording has. These functions apply those objects afterwards. */
#pragma once

#include "model/objects.h"
#include "model/recording.h"

/* Updates the namespace labels in the specs of the recorded pods, which may have been taken from the dump. Call this
 * before the recording is replayed. */
void refresh_recorded_namespace_labels(struct read_context *in, const struct objects *objects,
                                       struct recording *recording);

/* Runs admission again on the pods and controllers that came from the cluster's files, and drops each inferred
 * controller whose real object is known. `objects` holds both the recording's objects and those of the files. */
void readmit_cluster_objects(struct read_context *in, struct objects *objects);
