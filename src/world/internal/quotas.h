/* ResourceQuota admission. The API server would refuse a pod that is over a quota, and whoever made the pod would try
 * again. Here the pod waits outside the scheduler until the quota has room. */
#pragma once

#include "model/tenancy.h"
#include "world/pod_instance.h"

/* All zero is empty. */
struct quotas {
    struct map by_namespace;
};

void quotas_init(struct world *world);

/* Charges a pod that is already on its node, whether or not the quotas have room for it. */
void quotas_charge(struct world *world, struct pod_instance *instance);
/* Charges the pod, or keeps it to offer it to the scheduler later. Returns whether it is kept. */
bool quotas_hold(struct world *world, struct pod_instance *instance);
/* Call this for each event of a pod that has a `quota_state`. */
void quotas_note(struct world *world, struct pod_instance *instance);

/* Adds, replaces or deletes a quota. Pods that are over a new limit stay. */
void quotas_change(struct world *world, const struct resource_quota *quota, bool is_deleted);

static inline bool quotas_keep_out(const struct pod_instance *instance)
{
    return instance->quota_state == QUOTA_HELD || instance->quota_state == QUOTA_REFUSED;
}
