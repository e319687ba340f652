/* A batch scheduler's jobs and queues, with what each has asked for and got. Amounts are by resource. */
#pragma once

#include "model/gang.h"
#include "sched/batch/batch.h"

struct batch_queue {
    struct queue_spec spec;
    size_t job_count;
    int64_t allocated[RESOURCE_LIMIT], waiting[RESOURCE_LIMIT];
    int64_t promised[RESOURCE_LIMIT]; /* The minimum resources of its admitted jobs. */

    /* As of the cycle's start. */
    double cap[RESOURCE_LIMIT], deserved[RESOURCE_LIMIT];
    VEC(struct batch_job *) line; /* The next job is the last. */
};

/* A gang, the pods of one controller, or a lone pod. */
struct batch_job {
    uint64_t key, number;
    struct batch_queue *queue;
    const struct gang *gang; /* Or NULL. It may be gone unless pods wait. */
    int32_t priority;
    bool has_class; /* Its priority is its PodGroup's, and not its pods' highest. */
    bool is_admitted, is_listed, is_sorted;
    const char *hold_reason;        /* Set if all of its tasks are known to have this one. */
    VEC(struct queued_pod *) tasks; /* With NULL where one has left. */
    size_t waiting, placed;
    size_t next_task, end_task; /* In this cycle. */
    double keys[JOB_ORDERS];    /* Likewise. Lower goes first. */
    int64_t *allocated, *minimum;
};

struct ledger {
    struct cluster *cluster;
    int resources;
    VEC(struct batch_queue *) queues;
    VEC(struct batch_job *) listed; /* Those that have, or lately had, waiting pods. Oldest first. */
    struct map jobs;
    uint64_t jobs_made;
    int64_t awaited[RESOURCE_LIMIT]; /* What admitted jobs still lack of their minimum. */
    int64_t total[RESOURCE_LIMIT];   /* Allocatable, as of `node_version`. */
    uint64_t node_version;
};

void ledger_init(struct ledger *ledger, struct cluster *cluster);
void ledger_free(struct ledger *ledger);

void ledger_add(struct ledger *ledger, struct queued_pod *queued);
void ledger_remove(struct ledger *ledger, struct queued_pod *queued);

/* At a cycle's start: forgets what has left, and adds up the nodes. */
void ledger_tidy(struct ledger *ledger);

/* Works out the minimum of a job that is yet to be admitted. */
void ledger_size_up(const struct ledger *ledger, struct batch_job *job);
void ledger_admit(struct ledger *ledger, struct batch_job *job);

static inline int32_t job_min_members(const struct batch_job *job)
{
    return job->gang ? job->gang->spec->min_members : 1;
}
