/* A pod from its submission to a scheduler until it is bound or withdrawn. Mirrors QueuedPodInfo in
 * pkg/scheduler/framework/types.go. */
#pragma once

#include "cluster/cluster.h"
#include "sched/pipeline.h"

enum queue_state {
    QUEUE_STATE_NONE,          /* Being attempted, bound, or not a scheduler's at all. */
    QUEUE_STATE_GATED,         /* Gated, out of attempts, or no profile takes it. */
    QUEUE_STATE_READY,         /* In the activeQ, or in the backoffQ and free to be popped early. */
    QUEUE_STATE_BACKOFF,       /* Serving its whole backoff. */
    QUEUE_STATE_UNSCHEDULABLE, /* In unschedulablePods, until an event or the timer wakes it. */
    QUEUE_STATE_BACKLOG,       /* In the fast engine's backlog, which keeps its timestamp. */
    QUEUE_STATE_PERMIT,        /* Assumed on a node, and waiting at Permit. */
    QUEUE_STATE_BATCH,         /* It waits for a batch scheduler's next cycle. */
    QUEUE_STATE_JOB_QUEUE,     /* It is ready, and waits for an architecture's scheduler to get to it. */
    QUEUE_STATE_TRANSACTION,   /* An architecture's scheduler is deciding on it. */
};

/* Whoever submits a pod owns this, and fills in `pod`, `job` and the last four flags; the rest starts as zeroes. */
struct queued_pod {
    struct pod pod;
    const char *wait_reason; /* From its first failure; NULL until it has had one. */
    const char *hold_reason; /* Why it was last passed over, unless that was because no node fits. */
    struct pipeline *pipeline;
    struct node *nominated;
    uint64_t job; /* What the pods of one job have in common; 0 for a lone pod. */
    int64_t submitted_us;
    int64_t timestamp_us; /* Of its submission or its last failure. */
    uint64_t rejectors;
    uint64_t failed_version; /* The cluster's version at the pod's last failure. */
    uint32_t worker_number;  /* Once it has been updated: 1 + the index of the architecture's scheduler that has it. */
    uint16_t failures, errors;
    uint8_t queue_state;
    bool was_assumed;       /* Its last failure came after Reserve. */
    bool may_overcommit;    /* Its node may have filled up while it waited at Permit. */
    bool is_explain_target; /* Every attempt is made, and reported. */
    bool has_one_attempt;   /* The pod is never retried, and may not preempt. */
    bool is_service;
    bool comes_back; /* The pod is submitted again after it has been preempted. */
    /* Where the pod is kept. `queue_state` says which member is in use. */
    union {
        size_t heap_index;
        struct bucket *bucket;
        struct unschedulable_group *group;
        struct queued_job *queued_job;
        struct pick *pick;
    };
    struct queued_pod *previous, *next; /* Links in its unschedulable_group or its queued_job. */
};

/* Valid for any pod that a scheduler has nominated or assumed, because such a pod is part of a queued_pod. */
static inline struct queued_pod *queued_pod_of(const struct pod *pod)
{
    return (struct queued_pod *)pod;
}

/* Records a reason to wait that the filters cannot show, such as a quota or the rest of a gang. NULL clears it. */
static inline void queued_pod_hold(struct queued_pod *queued, const char *reason, struct cluster *cluster)
{
    cluster->hold_changes += queued->hold_reason != reason;
    queued->hold_reason = reason;
    queued->wait_reason = queued->wait_reason ? queued->wait_reason : reason;
}

/* A place in the order of attempts. */
struct rank {
    int64_t backoff_end_us; /* RANK_ACTIVE for a pod in the activeQ, which goes before the backoffQ. */
    struct queue_key key;
    uint64_t submission;
};

enum { RANK_ACTIVE = -1 };

/* Compares two ranks without their submission numbers. */
static inline int rank_compare_group(const struct rank *a, const struct rank *b)
{
    if (a->backoff_end_us != b->backoff_end_us)
        return COMPARE(a->backoff_end_us, b->backoff_end_us);
    return a->key.major != b->key.major ? COMPARE(a->key.major, b->key.major) : COMPARE(a->key.minor, b->key.minor);
}

static inline bool rank_precedes(const struct rank *a, const struct rank *b)
{
    int order = rank_compare_group(a, b);
    return order ? order < 0 : a->submission < b->submission;
}

/* Whether a scheduler has tried the pod and found no node for it, as its condition PodScheduled would say. */
static inline bool queued_pod_is_unschedulable(const struct queued_pod *queued)
{
    return queued->wait_reason && queued->queue_state != QUEUE_STATE_NONE && queued->queue_state != QUEUE_STATE_GATED &&
           queued->queue_state != QUEUE_STATE_PERMIT;
}
