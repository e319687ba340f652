/* ResourceQuota. The API server would refuse the pod, and whoever made it would try again; here the pod waits outside
 * the scheduler until the quota has room. */
#pragma once

#include "world/pod_instance.h"

/* All zero is empty. */
struct quotas {
    struct map by_namespace;
};

void quotas_init(struct world *world);

/* For a pod that is there already. */
void quotas_charge(struct world *world, struct pod_instance *instance);
/* Charges the pod, or keeps it to offer it later. Returns whether it is kept. */
bool quotas_hold(struct world *world, struct pod_instance *instance);
void quotas_note(struct world *world, struct pod_instance *instance);

/* Whether the quotas would let the pod in if it were alone in its namespace. */
bool world_quotas_could_admit(const struct world *world, const struct pod *pod);
