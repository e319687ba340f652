/* Gangs over time. A gang's pods get their work done only while at least its minimum of pods is up. Otherwise they
 * hold their nodes and stand idle. */
#pragma once

#include "model/gang.h"
#include "world/pod_instance.h"

enum { HELD_RESOURCES = 3 };

struct gang_run {
    struct gang gang;
    uint32_t copy;                          /* Which of the gang's copies this is, under --load. */
    int64_t started_us, last_completion_us; /* Each is TIME_NEVER until it happens. */
    int32_t arrived, completed;             /* These count pods. */

    /* The rest is private to gangs.c. */
    VEC(struct gang_worker) workers; /* In the order of `gang.members`. */
    int32_t up, instances;           /* The members that are up, and the pod instances that refer to this gang. */
    bool is_working;
    int64_t bound_requests[HELD_RESOURCES];
    size_t index;
    uint64_t key;
};

/* All zero is empty. */
struct gangs {
    VEC(struct gang_run *) runs;
    struct map by_key;
    uint64_t created;
    size_t deadlocked; /* Set once the world has finished. */
    /* The CPU, memory and GPU that incomplete gangs hold. `assumed` is for the pods that wait at Permit, as of the
     * end of the last instant. */
    int64_t bound[HELD_RESOURCES], assumed[HELD_RESOURCES];
};

/* Returns NULL if the pod is in no gang. */
static inline struct gang_run *gang_run_of(const struct pod_instance *instance)
{
    return (struct gang_run *)instance_pod(instance)->gang;
}
