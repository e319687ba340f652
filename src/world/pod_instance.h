/* A pod of the world, in its present life. */
#pragma once

#include "base/clock.h"
#include "base/loop_guard.h"
#include "model/trace.h"
#include "sched/queued_pod.h"
#include "world/timer.h"

enum outcome {
    OUTCOME_COMPLETED,
    OUTCOME_DELETED,
    OUTCOME_PREEMPTED,
    OUTCOME_EVICTED,
    OUTCOME_LOST,
    OUTCOME_RUNNING,
    OUTCOME_PENDING,
    OUTCOME_COUNT
};

/* As the database spells them. */
extern const char *const outcome_names[OUTCOME_COUNT];

enum phase {
    PHASE_GONE,
    PHASE_BLOCKED, /* Not yet submitted: pods that it comes after have to finish. */
    PHASE_BETWEEN, /* One life has ended, and the next is due. */
    PHASE_WAITING,
    PHASE_RUNNING,
    PHASE_TERMINATING,
};

/* What holds for a pod, as bits. */
enum pod_condition {
    CONDITION_EXISTS = 1,  /* The API server has it. */
    CONDITION_ACTIVE = 2,  /* And it is not terminating. */
    CONDITION_READY = 4,   /* And the API server has it as Ready. */
    CONDITION_SERVING = 8, /* And its node is in fact up. */
    CONDITION_WANTED = 16, /* It stands for a replica, between its lives too, that no simulated controller counts. */
};

enum pod_event {
    POD_EVENT_SUBMITTED,
    POD_EVENT_BOUND,
    POD_EVENT_TERMINATING,
    POD_EVENT_UPDATING, /* Its spec or its requests are about to change. POD_EVENT_UPDATED follows at once. */
    POD_EVENT_UPDATED,
    POD_EVENT_CHANGED,        /* Only its vitals may have. */
    POD_EVENT_INSTANCE_ENDED, /* The pod has left `node`, if it had one. `outcome` is set; the phase is the one that
                                 ended. */
    POD_EVENT_GONE,           /* No life follows. */
};

enum quota_state { QUOTA_NONE, QUOTA_HELD, QUOTA_REFUSED /* Waiting for room would not help. */, QUOTA_CHARGED };

/* The preemptor is retried before its victim comes back. */
#define NEXT_INSTANCE_DELAY_US MILLISECOND_US

static inline int64_t job_backoff_us(uint32_t failures)
{
    return MIN(5 * SECOND_US << MIN(failures, 7), 10 * MINUTE_US);
}

enum { SHORT_NAME_BYTES = 32 };

/* One run of a Job, from its start until it completes or fails. It lasts as long as the world. */
struct job_run {
    const char *name;
    int64_t completions; /* That it still needed when it began; NO_COMPLETIONS if any one will do. */
    int64_t parallelism;
    bool has_ended, has_failed;
    int64_t pods_abandoned; /* Disrupted pods that it did not replace, because it reached its backoffLimit. */
};

struct pod_instance {
    struct queued_pod queued;
    struct timer timer; /* For whatever ends the phase. */
    struct node *node;
    int64_t arrived_us, bound_us, halted_us, ended_us;
    uint8_t phase;
    uint8_t outcome;                       /* Settled when it starts to terminate. */
    uint8_t conditions, conditions_before; /* As of the latest news of it, and the news before. */
    bool is_ready;
    bool is_halted;     /* Its node is down or gone, since `halted_us`. */
    bool is_orphan;     /* Its node is gone, and it waits for the garbage collector. */
    bool has_successor; /* The pod's next life has begun in another struct. */
    bool was_admitted;  /* By a real API server, so no quota holds it back. */
    int8_t update_sign; /* -1 during POD_EVENT_UPDATING, 1 during POD_EVENT_UPDATED, and otherwise 0. */
    uint8_t quota_state;
    uint32_t gang_place; /* Among its gang's members, counting from 1; else 0. */
    struct wait *wait;   /* From the end of the instant in which it began to wait, until it stops. Otherwise NULL. */
    const char *main_wait_reason; /* Once it has stopped waiting: what it waited longest for, or NULL. */

    /* These hold for all of the pod's lives. */
    bool resubmits;
    bool was_placed;
    bool was_found_placed; /* No scheduler here chose its first node. */
    bool was_pending_in_dump;
    bool is_traced, is_unmanaged; /* It came from the trace; from the cluster's files, without an owner. */
    uint32_t blockers;
    uint64_t serial;
    struct loop_guard disruptions;
    int64_t created_us; /* When the input or a controller brought it, even if it then came `after` other pods. */
    int64_t first_arrived_us, first_bound_us;
    int64_t startup_us, duration_us;
    int64_t waited_us;         /* In earlier lives, and in this one once it is bound. */
    symbol service;            /* The workload of which it is a lasting replica, or NULL. */
    struct owned_pod *member;  /* Its controller's record of it, or NULL. */
    const struct job_run *job; /* Of the Job that made or adopted it, or NULL. */
    int64_t fixed_end_us;
    struct stated_usage usage; /* Before any series multiplies it. */
    struct timer fixed_end;
    struct pod_instance *next; /* With the same name, or in the list of spare ones. */
    char short_name[SHORT_NAME_BYTES];
};

typedef VEC(struct pod_instance *) instance_array;

/* Every pod in the world's cluster is a life's. */
static inline struct pod_instance *instance_of(const struct pod *pod)
{
    return (struct pod_instance *)pod;
}

static inline const struct pod *instance_pod(const struct pod_instance *instance)
{
    return &instance->queued.pod;
}

/* 1, -1 or 0: what the latest news changed. */
static inline int condition_change(const struct pod_instance *instance, enum pod_condition condition)
{
    return !!(instance->conditions & condition) - !!(instance->conditions_before & condition);
}

/* For a total over the pods that have the condition: 1 to add this pod, -1 to take it out, or 0. Use this in place of
 * condition_change if the total depends on the pod's spec or requests, which an update can change. */
static inline int contribution_change(const struct pod_instance *instance, enum pod_condition condition)
{
    return instance->update_sign ? instance->update_sign * !!(instance->conditions & condition)
                                 : condition_change(instance, condition);
}
