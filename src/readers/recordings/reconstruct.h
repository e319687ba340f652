/* Pieces sightings together into the lives of pods and nodes. A dump, which may be older or newer than the recording,
 * fills in what they do not show. */
#pragma once

#include "readers/recordings/observations.h"

/* The sightings must be sorted, and the recording must have its start and its end. `objects` gets the classes that pods
 * turn out to need. */
void reconstruct_pods(struct read_context *in, const struct observations *observations, const struct objects *dump,
                      struct objects *objects, struct recording *recording);
void reconstruct_nodes(struct read_context *in, const struct observations *observations, const struct objects *dump,
                       struct recording *recording);

/* Adds the dump's pods and nodes that were there during the recording, though it never shows them. The dump's pods that
 * no cluster has seen go to `objects`. */
void add_unseen_pods(const struct objects *dump, struct objects *objects, struct recording *recording);
void add_unseen_nodes(const struct objects *dump, struct recording *recording);
