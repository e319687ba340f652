/* A pod of the world. A pod that is preempted, evicted or lost may be submitted again, and each submission is one
 * instance of the pod. The results call an instance an attempt. */
#pragma once

#include "base/clock.h"
#include "base/loop_guard.h"
#include "model/readiness.h"
#include "model/trace.h"
#include "sched/queued_pod.h"
#include "world/timer.h"

/* How an instance ended. The last two are for pods that are still there at the end of the run. */
enum outcome {
    OUTCOME_COMPLETED,
    OUTCOME_DELETED,
    OUTCOME_PREEMPTED,
    OUTCOME_EVICTED,
    OUTCOME_LOST,
    OUTCOME_FAILED, /* It passed its activeDeadlineSeconds, or the kubelet rejected it. */
    OUTCOME_RUNNING,
    OUTCOME_PENDING,
    OUTCOME_COUNT
};

/* As the database spells them. */
extern const char *const outcome_names[OUTCOME_COUNT];

enum phase {
    PHASE_GONE,    /* The struct is free for reuse. */
    PHASE_BLOCKED, /* Not submitted yet, because the pods that it comes after have not finished. */
    PHASE_BETWEEN, /* One instance has ended, and the next has not been submitted yet. */
    PHASE_WAITING,
    PHASE_RUNNING,
    PHASE_TERMINATING,
};

/* A pod's conditions, as bits. Each of the first four implies those before it. */
enum pod_condition {
    CONDITION_EXISTS = 1,  /* The API server has the pod. */
    CONDITION_ACTIVE = 2,  /* It is not terminating. */
    CONDITION_READY = 4,   /* The API server has it as Ready. */
    CONDITION_SERVING = 8, /* Its node really is up. */
    /* The pod counts as one desired replica, even between two instances, because no simulated controller counts it. */
    CONDITION_WANTED = 16,
};

enum pod_event {
    POD_EVENT_SUBMITTED,
    POD_EVENT_BOUND,
    POD_EVENT_TERMINATING,
    POD_EVENT_UPDATING, /* Its spec or its requests are about to change. POD_EVENT_UPDATED follows at once. */
    POD_EVENT_UPDATED,
    POD_EVENT_CHANGED, /* At most its conditions have changed. */
    /* The pod has left `node`, if it had one. `outcome` is set, and `phase` is still the phase that ended. */
    POD_EVENT_INSTANCE_ENDED,
    POD_EVENT_GONE, /* No further instance follows. */
};

enum quota_state { QUOTA_NONE, QUOTA_HELD, QUOTA_REFUSED /* Waiting for room would not help. */, QUOTA_CHARGED };

/* The delay before a pod's next instance. It lets a preemptor be retried before its victim comes back. */
#define NEXT_INSTANCE_DELAY_US MILLISECOND_US

/* A Job waits 10 s after the first failure, and twice as long after each further one, up to 10 min. */
static inline int64_t job_backoff_us(uint32_t failures)
{
    return MIN(5 * SECOND_US << MIN(failures, 7), 10 * MINUTE_US);
}

enum { SHORT_NAME_BYTES = 32 };

/* One execution of a Kubernetes Job, from its start until it completes or fails. It lasts as long as the world. */
struct job_run {
    const char *name;
    int64_t completions; /* How many it still needed when it began, or NO_COMPLETIONS if any one will do. */
    int64_t parallelism;
    bool has_ended, has_failed;
    int64_t pods_abandoned; /* Disrupted pods that it did not replace, because of its limits on failures. */
};

struct pod_instance {
    struct queued_pod queued;
    struct timer timer; /* For the pod's next step: its submission, start, completion or removal. */
    struct node *node;
    int64_t arrived_us, bound_us, node_down_us, ended_us;
    uint8_t phase;
    uint8_t outcome;                       /* Decided when the pod starts to terminate. */
    uint8_t conditions, conditions_before; /* As of the latest pod event, and of the event before that. */
    bool is_ready;
    bool is_node_down;  /* Its node is down or gone, since `node_down_us`. */
    bool is_orphan;     /* Its node is gone, and it waits for the garbage collector. */
    bool awaits_disk;   /* It is bound, but cannot start while one of its disks is attached to another node. */
    bool has_successor; /* The pod's next instance has begun in another struct, while this one terminates. */
    bool was_admitted;  /* A real API server admitted it, so no quota holds it back. */
    int8_t update_sign; /* -1 during POD_EVENT_UPDATING, 1 during POD_EVENT_UPDATED, and otherwise 0. */
    uint8_t quota_state;
    uint8_t readiness;      /* If it is broken, the pod never becomes Ready. */
    uint32_t gang_position; /* Its index among its gang's members plus 1, or 0. */
    struct wait *wait;      /* Set from the end of the instant in which it began to wait, until it stops waiting. */
    /* Once it has stopped waiting: the reason for which it waited longest, or NULL. */
    const char *main_wait_reason;

    /* The rest carries over from one instance of the pod to the next. */
    bool resubmits; /* The world itself submits the pod again after a disruption. */
    bool was_placed;
    bool was_found_placed;    /* The input gave it its first node, and no simulated scheduler did. */
    bool was_pending_in_dump; /* Or it was bound to a node that is gone. */
    bool was_bound_in_dump;
    bool is_revision_broken; /* Its next instances are as broken as this one. */
    bool names_its_node;     /* Its template has a nodeName, so it is pinned to that node and bypasses the scheduler. */
    bool is_traced;          /* It came from the trace. */
    bool is_unmanaged;       /* It came from the cluster's files, and has no owner. */
    uint32_t blockers;       /* How many pods or rows it still comes after. */
    uint64_t serial;         /* Numbers the pods in order of creation. */
    struct loop_guard disruptions;
    int64_t created_us; /* When the input or a controller created it, even if it then came `after` other pods. */
    int64_t first_arrived_us, first_bound_us;
    int64_t startup_us, duration_us;
    int64_t waited_us;         /* In earlier instances, and also in this one once it is bound. */
    symbol replica_of;         /* The workload of which it is a long-running replica, or NULL. */
    struct owned_pod *owned;   /* Its controller's record of it, or NULL. */
    const struct job_run *job; /* The run of the Job that created or adopted it, or NULL. */
    int64_t fixed_end_us;      /* When the trace ends it, however late it starts; or 0. */
    struct stated_usage usage; /* Its real usage, before any series multiplies that. */
    uint32_t usage_place;      /* While it is up: its index among the pods of its usage group. */
    struct timer fixed_end;
    struct pod_instance *next; /* The next pod with the same name, or the next in the free list. */
    char short_name[SHORT_NAME_BYTES];
};

typedef VEC(struct pod_instance *) instance_array;

/* Every pod in the world's cluster is the first member of an instance. */
static inline struct pod_instance *instance_of(const struct pod *pod)
{
    return (struct pod_instance *)pod;
}

static inline const struct pod *instance_pod(const struct pod_instance *instance)
{
    return &instance->queued.pod;
}

/* Whether admission keeps the pod from the scheduler. */
static inline bool instance_is_kept_out(const struct pod_instance *instance)
{
    return instance->quota_state == QUOTA_HELD || instance->quota_state == QUOTA_REFUSED;
}

/* Returns 1 if the latest pod event set the condition, -1 if it cleared it, and otherwise 0. */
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
