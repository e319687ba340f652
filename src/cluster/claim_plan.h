/* Looks up a pod's claims, and finds devices for them on a node. */
#pragma once

#include "cluster/devices.h"

/* Why a pod's claims cannot be met on any node. */
struct claim_fault {
    enum { CLAIMS_ARE_SOUND, CLAIM_IS_MISSING, CLAIM_IS_DELETED, CLAIM_IS_FULL, CLASS_IS_MISSING } kind;
    const struct pod_claim *entry;
    const struct device_demand *demand; /* With CLASS_IS_MISSING. */
};

/* Fills in the plan, without the claims that have a fault. Returns the fault that kube-scheduler would meet first. */
struct claim_fault claim_plan_make(struct claim_plan *plan, const struct devices *devices, const struct pod *pod);
void claim_plan_free(struct claim_plan *plan);

/* Searches for the unallocated claims. The picks, or the error, are then in the devices' allocator. */
enum search_result claim_plan_search(struct claim_plan *plan, struct devices *devices, const struct pod *pod,
                                     const struct node *node);

/* After a search that succeeded: the sum of alternative_preference over all the pod's claims. */
int64_t claim_plan_preference(const struct claim_plan *plan, const struct devices *devices);

bool allocation_is_available(const struct allocation *allocation, const struct node *node);

/* Whether the pod could get all its devices on the node. */
bool devices_suffice(struct devices *devices, const struct pod *pod, const struct node *node);

/* Gives a pod that is put on the node its devices. If they do not suffice, it gets only its allocated claims, and the
 * result is false. */
bool devices_allocate(struct devices *devices, const struct pod *pod, const struct node *node);
