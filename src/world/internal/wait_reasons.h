/* Works out why pods wait, and charges each part of a pod's wait to the reason that held during it.
 *
 * The scheduler's own attempts cannot tell that. It tries a pod only when an event wakes it, and the fast engine
 * skips attempts that are sure to fail. So after the cluster has changed, this code runs the filters for one pod of
 * each class that is waiting. */
#pragma once

#include "world/pods.h"

/* The wait of one pod instance so far. */
struct wait {
    VEC(struct wait_charge) charges;
    size_t current; /* The index of the charge that has been growing since `since_us`. */
    int64_t since_us;
    struct waiting_class *class; /* NULL while the pod is kept from the scheduler. */
    size_t index;                /* The pod's index in its class. */
    struct wait *next_free;
};

/* All zero is empty. */
struct wait_reasons {
    VEC(struct pod_instance *) newcomers; /* The pods that were noted in this instant. */
    VEC(struct waiting_class *) classes;
    struct map by_class;
    uint64_t version;       /* Of the cluster and the pods' holds, at the last update. */
    int64_t changed_us;     /* When the version last changed, or a pod was last noted. */
    size_t stale, cursor;   /* How many classes have not been checked since then, and which one is next. */
    int64_t debt;           /* Work done beyond the budget; see wait_reasons.c. */
    VEC(struct wait *) all; /* Every wait that was allocated. */
    struct wait *free_list;
};

/* Call this when a pod begins to wait, and when it moves between the scheduler and something that keeps it from the
 * scheduler, such as a quota. */
void wait_reasons_note_pod(struct world *world, struct pod_instance *instance);
/* Call this after each instant. `next_us` is the time of the next one, or TIME_NEVER if the run is over. */
void wait_reasons_update(struct world *world, int64_t next_us);
/* Completes the instance's charges, and sets its `main_wait_reason`. */
void wait_reasons_end_wait(struct world *world, struct pod_instance *instance);
/* Releases the instance's wait. Call this once the observers have read its charges. */
void wait_reasons_forget(struct world *world, struct pod_instance *instance);
void wait_reasons_free(struct wait_reasons *reasons);
