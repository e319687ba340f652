/* A pod of the world, in its present life. */
#pragma once

#include "sched/applicant.h"
#include "world/agenda.h"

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

enum { SHORT_NAME_BYTES = 32 };

struct life {
    struct applicant applicant;
    struct alarm alarm; /* For whatever ends the phase. */
    struct node *node;
    int64_t arrived_us, bound_us;
    uint8_t phase;
    uint8_t outcome; /* Settled when it starts to terminate. */

    /* These hold for all of the pod's lives. */
    bool resubmits;
    bool was_placed;
    bool was_found_placed; /* It was on a node at time zero, so no scheduler here chose its first. */
    uint8_t recent_preemptions;
    uint32_t blockers;
    uint64_t serial;
    uint64_t progress_seen; /* The world's, as of `recent_preemptions`. */
    int64_t first_arrived_us;
    int64_t duration_us;
    int64_t waited_us; /* In earlier lives, and in this one once it is bound. */
    struct alarm fixed_end;
    struct life *next; /* With the same name, or in the list of spare ones. */
    char short_name[SHORT_NAME_BYTES];
};

/* Every pod in the world's cluster is a life's. */
static inline struct life *life_of(const struct pod *pod)
{
    return (struct life *)pod;
}

static inline const struct pod *life_pod(const struct life *life)
{
    return &life->applicant.pod;
}
