/* Reconstructs the lifecycle of each pod and node from the observations of a watch or an audit log. A dump, which may
 * be older or newer than the recording, fills in what the observations do not show. */
#pragma once

#include "readers/recordings/observations.h"

/* Returns the creation of the dump's newest pod. The dump was taken then or later. */
int64_t dump_earliest_us(const struct objects *dump);

/* Returns a pod of the dump as it was at the recording's start. */
struct recorded_pod pod_from_dump(const struct listed_pod *listed, const struct recording *recording);

/* Adds the observed pods to the recording. The observations must be sorted, and the recording must have its start
 * and its end. `objects` gets stand-ins for the PriorityClasses and RuntimeClasses that the pods name and the input
 * lacks. */
void reconstruct_pods(struct read_context *in, const struct observations *observations, const struct objects *dump,
                      struct objects *objects, struct recording *recording);

/* Adds the observed nodes to the recording. The observations must be sorted, and the recording must have its start. */
void reconstruct_nodes(struct read_context *in, const struct observations *observations, const struct objects *dump,
                       struct recording *recording);

/* Adds the dump's pods that existed during the recording although it never shows them. The dump's pods that have no uid
 * are manifests which no cluster has seen, and those go to `objects` instead. */
void add_unseen_pods(const struct objects *dump, struct objects *objects, struct recording *recording);

/* Adds the dump's nodes that existed during the recording although it never shows them. */
void add_unseen_nodes(const struct objects *dump, struct recording *recording);
