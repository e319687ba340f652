/* The world's API for pods: create, update, evict and delete. */
#pragma once

#include "model/objects.h"
#include "sched/explanation.h"
#include "world/pod_instance.h"

typedef LIST(struct pod_instance *) instance_list;

/* Returns every instance that was ever allocated. Those with PHASE_GONE are free. The list is valid until the next pod
 * is created. */
instance_list world_pods(const struct world *world);

/* Returns a pod that nobody has heard of yet. The caller may set its requests, its node (`pinned`), its duration and
 * its owner, and then submits it. */
struct pod_instance *world_create_pod(struct world *world, const struct pod_spec *spec, const char *name);
/* Before the pod is submitted: adds it to the PodGroup that its spec names, if there is one. */
void world_join_pod_group(struct world *world, struct pod_instance *instance);
/* Sends the pod through quota admission to the scheduler. `nominated` is usually NULL. */
void world_submit_pod(struct world *world, struct pod_instance *instance, struct node *nominated);
/* Creates the claims that the spec names and the cluster lacks. */
void world_provide_claims(struct world *world, const struct pod_spec *spec);

/* Whether an update may give the pod this spec. It must have the same namespace, scheduler, priority, owner, PodGroup,
 * Queue and volumes, and it cannot bring back scheduling gates. */
bool instance_can_update(const struct pod_instance *instance, const struct pod_spec *spec);
/* Changes a pod's scheduling gates, labels, node selector, tolerations or requests, and wakes the waiting pods that
 * this could help. instance_can_update must allow the spec. A running pod stays on its node, even if it no longer fits
 * there. A pod stays with its controller whatever its labels, and keeps the update if it is submitted again. If
 * admission refuses the new requests, the pod stays as it is, and the world notes the refusal. */
void world_update_pod(struct world *world, struct pod_instance *instance, const struct pod_spec *spec,
                      struct pod_requests requests);

/* Terminates a placed pod with this grace period. It asks no PodDisruptionBudget; see modules/budgets for that. */
void world_evict_pod(struct world *world, struct pod_instance *instance, int64_t grace_us);
/* Ends this instance: after its grace period if it is placed, and otherwise at once. Depending on the outcome, the pod
 * may be submitted again. */
void world_remove_pod(struct world *world, struct pod_instance *instance, enum outcome outcome);
/* Deletes the pod for good, even if it was terminating and due to come back. */
void world_delete_pod(struct world *world, struct pod_instance *instance);
/* Counts a preemption or an eviction that could repeat for ever. After too many of them without progress, the world
 * keeps the pod from the scheduler. */
void world_note_disruption(struct world *world, struct pod_instance *victim);

/* A ReadWriteOnce disk that a pod needs, and that is attached to another node than the pod's own. */
struct disk_conflict {
    const struct node *node; /* The node that has the disk, or NULL if there is no such disk. */
    bool is_ending;          /* The disk will be detached even if nothing else happens. */
};
/* The pod need not have been submitted. If it has no node, any node is another. */
struct disk_conflict world_disk_conflict(const struct world *world, const struct pod_instance *instance);

/* Whether the pod is meant to keep running, as opposed to a batch pod that is meant to finish. */
bool instance_is_service(const struct pod_instance *instance);

/* A part of a pod's wait, with the reason that held during it. */
struct wait_charge {
    const char *reason;
    int64_t total_us;
    int64_t in_window_us; /* A pod that is never placed has waited only until the window's end. */
};
typedef LIST(struct wait_charge) wait_charge_list;

/* For an observer that hears that a wait has ended: the parts of that wait. */
wait_charge_list instance_wait_charges(const struct pod_instance *instance);

/* Whether the scheduler will attempt this waiting pod even if nothing else happens. */
bool world_will_attempt(const struct world *world, const struct queued_pod *queued);
/* Whether the API server would admit the pod if it were alone in its namespace. */
bool world_quotas_could_admit(const struct world *world, const struct pod *pod);
/* What a running pod really uses. `resource` is RESOURCE_CPU or RESOURCE_MEMORY. */
int64_t world_pod_usage(struct world *world, const struct pod_instance *instance, int resource);

/* Submits the pod and lets the scheduler work now, after the last step. From here on each pod gets one attempt, in
 * which it may not preempt. A pod whose ReadWriteOnce disk is attached to a node is tried only there. */
void world_try_pod(struct world *world, struct pod_instance *instance);
/* Returns what the scheduler would now decide about a pod of the world. It changes nothing. */
struct explanation *world_explain_pod(struct world *world, const struct pod_instance *instance);
/* The same for a pod that is not part of the world. */
struct explanation *world_explain(struct world *world, const struct listed_pod *listed);
