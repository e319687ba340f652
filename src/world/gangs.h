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
    /* The CPU, memory and GPU of incomplete gangs: bound, and assumed as of the last instant's end. */
    int64_t bound[HELD_RESOURCES], assumed[HELD_RESOURCES];
};

static inline struct gang_run *gang_run_of(const struct pod_instance *instance)
{
    return (struct gang_run *)instance_pod(instance)->gang;
}

/* Before the pod is submitted. A `spec` of NULL stands for the group that the pod itself names. */
void gangs_enrol(struct world *world, struct pod_instance *instance, const struct gang_spec *spec, uint32_t copy);
/* NULL unless the gang has pods in the world. */
const struct gang_run *gangs_find(const struct world *world, symbol namespace, const char *name, uint32_t copy);
/* The API server has taken this life of the pod. */
void gangs_admit(struct pod_instance *instance);
void gangs_note(struct world *world, struct pod_instance *instance, enum pod_event event);
/* Each life's struct counts, until it is given up. */
void gangs_retain(struct pod_instance *instance);
void gangs_release(struct world *world, struct pod_instance *instance);

void gangs_count_assumed(struct world *world);

/* At the end: warns of the gangs that hold resources in vain. Returns how many are in a deadlock. */
size_t gangs_find_deadlock(struct world *world);
void gangs_close(struct world *world);
void gangs_free(struct gangs *gangs);
