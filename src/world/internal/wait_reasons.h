/* Charges each stretch of a pod's wait to the reason that held during it.
 *
 * The scheduler's own attempts cannot tell that: it tries a pod only when an event wakes it, and the fast engine skips
 * attempts that are sure to fail. So after the cluster has changed, this runs the filters for one pod of each class
 * that is waiting. */
#pragma once

#include "world/pods.h"

/* One life's wait so far. */
struct wait {
    VEC(struct wait_charge) charges;
    size_t current; /* The charge that has been running since `since_us`. */
    int64_t since_us;
    struct waiting_class *class; /* NULL while the pod is kept from the scheduler. */
    size_t index;                /* Among the pods of its class. */
    struct wait *next_spare;
};

/* All zero is empty. */
struct wait_reasons {
    VEC(struct pod_instance *) newcomers; /* Of this instant. */
    VEC(struct waiting_class *) classes;
    struct map by_class;
    uint64_t version;       /* Of the cluster and the holds, as last seen. */
    int64_t changed_us;     /* When that last changed. */
    size_t stale, cursor;   /* How many classes have not been looked at since, and which one is next. */
    int64_t debt;           /* Work that has been done and not yet earned. */
    VEC(struct wait *) all; /* For freeing them. */
    struct wait *spare;
};

/* The pod has begun to wait, or has moved between the scheduler and whatever kept it from the scheduler. */
void wait_reasons_note_pod(struct world *world, struct pod_instance *instance);
/* After an instant. `next_us` is the next one, or TIME_NEVER if the run is over. */
void wait_reasons_update(struct world *world, int64_t next_us);
/* Completes the life's charges, and sets its main reason. */
void wait_reasons_end_wait(struct world *world, struct pod_instance *instance);
/* Once the observers have read the charges. */
void wait_reasons_forget(struct world *world, struct pod_instance *instance);
void wait_reasons_free(struct wait_reasons *reasons);
