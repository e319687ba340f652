/* A pod in a scheduler's care, from its submission until it is bound or withdrawn. */
#pragma once

#include "cluster/cluster.h"
#include "sched/pipeline.h"

enum standing {
    STANDING_OUTSIDE, /* Being attempted, bound, or not a scheduler's at all. */
    STANDING_HELD,    /* Gated, out of attempts, or no profile takes it. */
    STANDING_READY,   /* In the active or the backoff queue. */
    STANDING_DELAYED, /* Serving its whole backoff. */
    STANDING_PARKED,  /* Unschedulable, until an event or the timer wakes it. */
    STANDING_BACKLOG, /* Parked or ready together with its band, which has its timestamp. */
    STANDING_PERMIT,  /* Assumed on a node. */
    STANDING_BATCHED, /* It waits for a batch scheduler's next cycle. */
    STANDING_IN_LINE, /* It is ready, and waits for an architecture's scheduler to get to it. */
    STANDING_IN_TURN, /* That is deciding on it. */
};

/* Whoever submits a pod owns this, and fills in `pod`, `job` and the last four flags; the rest starts as zeroes. */
struct applicant {
    struct pod pod;
    const char *wait_reason; /* From its first failure; NULL until it has had one. */
    const char *hold_reason; /* Why it was last passed over, if that was not for want of a node that fits. */
    struct pipeline *pipeline;
    struct node *nominated;
    uint64_t job; /* What the pods of one job have in common; 0 for a lone pod. */
    int64_t submitted_us;
    int64_t timestamp_us; /* Of its submission or its last failure. */
    uint64_t rejectors;
    uint64_t failed_version; /* The cluster's, at its last failure. */
    uint16_t failures, errors;
    uint8_t standing;
    bool was_assumed;     /* Its last failure came after Reserve. */
    bool watched;         /* Every attempt is made, and reported. */
    bool has_one_attempt; /* In which it may not preempt. */
    bool is_service;
    bool comes_back; /* After a preemption. */
    union {
        size_t heap_index;
        struct bucket *bucket;
        struct ward *ward;
        struct job *job_in_line;
        struct pick *pick;
    };
    struct applicant *previous, *next; /* In its ward or its job. */
};

/* Every pod that a scheduler nominates or assumes is an applicant's. */
static inline struct applicant *applicant_of(const struct pod *pod)
{
    return (struct applicant *)pod;
}

/* Records a reason to wait that the filters cannot show, such as a quota or the rest of a gang. NULL clears it. */
static inline void applicant_hold(struct applicant *applicant, const char *reason, struct cluster *cluster)
{
    cluster->hold_changes += applicant->hold_reason != reason;
    applicant->hold_reason = reason;
    applicant->wait_reason = applicant->wait_reason ? applicant->wait_reason : reason;
}

/* A place in the order of attempts. */
struct rank {
    int64_t backoff_end_us; /* RANK_ACTIVE in the active queue, which goes first. */
    struct queue_key key;
    uint64_t submission;
};

enum { RANK_ACTIVE = -1 };

/* Leaves out the submission number. */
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
