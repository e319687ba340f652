/* Gangs over time. A gang's pods get their work done only while its minimum is up; otherwise they stand idle. */
#pragma once

#include "model/gang.h"
#include "world/pod_instance.h"

enum { HELD_RESOURCES = 3 };

struct gang_run {
    struct gang gang;
    uint32_t copy;                          /* Which one, under --load. */
    int64_t started_us, last_completion_us; /* TIME_NEVER until then. */
    int32_t arrived, completed;             /* Pods. */

    /* For gangs.c. */
    VEC(struct gang_worker) workers; /* In the order of the members. */
    int32_t up, instances;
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
    size_t deadlocked; /* Is known once the world has finished. */
    /* The CPU, memory and GPU of incomplete gangs: bound, and assumed as of the last instant's end. */
    int64_t bound[HELD_RESOURCES], assumed[HELD_RESOURCES];
};

static inline struct gang_run *gang_run_of(const struct pod_instance *instance)
{
    return (struct gang_run *)instance_pod(instance)->gang;
}
