/* Works out which dumped pods are starting, which are broken, and whether their replacements would be broken too. */
#pragma once

#include "model/objects.h"

/* Sets the pod's `readiness` and `may_be_starting` from its status. */
void unready_pods_read(struct listed_pod *pod, const struct doc *object);

/* Call this once all pods have their specs. `heartbeat_s` is the nodes' latest heartbeat since 1970, or 0. */
void unready_pods_settle(struct read_context *in, const struct objects *objects, listed_pods *pods,
                         int64_t heartbeat_s);
