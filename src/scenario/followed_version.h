/* Which version of Kubernetes a scenario follows: the one that its key `kubernetes` names, or else the one that its
 * nodes show. */
#pragma once

#include "model/objects.h"
#include "model/workload.h"
#include "text/keys.h"

extern const struct key version_keys[];

/* Returns the version that a value names, which is zero if the value is NULL. */
struct kubernetes_version version_read(const struct doc *value, struct error *err);

/* Returns the version of the newest kubelet, which is zero if no node states one. A kubelet may not be newer than the
 * control plane, so the scheduler is at least this new. `workload` may be NULL. */
struct kubernetes_version version_in_input(const struct objects *objects, const struct workload *workload);
