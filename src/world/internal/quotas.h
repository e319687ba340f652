/* Pods under ResourceQuotas. A controller asks before it creates a pod; see world/admission.h. The pod of a trace or
 * of an operator has no simulated controller to try again, so it waits outside the scheduler until it is admitted. */
#pragma once

#include "world/internal/quota_accounts.h"

/* Charges a pod that is already on its node, whether or not the quotas have room for it. */
void quotas_charge(struct world *world, struct pod_instance *instance);
/* Returns why the pod cannot be admitted now, or NULL. Call it before the pod's claims are created. */
const char *quotas_check(const struct world *world, const struct pod_instance *instance);
/* Keeps the pod from the scheduler, to offer it later if that reason passes. */
void quotas_hold(struct world *world, struct pod_instance *instance, const char *reason);
/* Call this for each event of a pod that has a `quota_state`. */
void quotas_note(struct world *world, struct pod_instance *instance);

/* Replaces the bounds of all LimitRanges. Pods that break a new one stay. */
void quotas_change_bounds(struct world *world, const limit_bounds *bounds);
/* Adds, replaces or deletes a quota. Pods that are over a new limit stay. */
void quotas_change(struct world *world, const struct resource_quota *quota, bool is_deleted);
