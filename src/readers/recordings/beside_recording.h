/* The cluster's files are read before a recording is. This brings what they hold into line with the recording. */
#pragma once

#include "model/objects.h"
#include "model/recording.h"

/* A recorded pod may have taken its spec from the dump. Call this before the recording is replayed. */
void settle_recorded_pods(struct read_context *in, const struct objects *objects, struct recording *recording);

/* `objects` are the recording's, with those of the cluster's files among them. */
void settle_beside_recording(struct read_context *in, struct objects *objects);
