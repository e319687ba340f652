/* A batch scheduler's accounts: its jobs and queues, with what each has requested and been allocated. They stand for
 * Volcano's JobInfo and QueueInfo. Arrays of amounts are indexed by resource. */
#pragma once

#include "model/gang.h"
#include "sched/batch/batch.h"

struct batch_queue {
    struct queue_spec spec;
    size_t job_count;
    int64_t allocated[RESOURCE_LIMIT], waiting[RESOURCE_LIMIT];
    int64_t promised[RESOURCE_LIMIT]; /* The minimum resources of its admitted jobs. */

    /* These are set at the start of each cycle. */
    double cap[RESOURCE_LIMIT], deserved[RESOURCE_LIMIT];
    VEC(struct batch_job *) pending; /* The jobs that wait for a turn. The next one is last. */
};

/* A gang, the pods of one controller, or a lone pod. */
struct batch_job {
    uint64_t key, number;
    struct batch_queue *queue;
    const struct gang *gang; /* NULL for other jobs. Valid only while the job has waiting pods. */
    int32_t priority;
    bool has_class; /* Its priority is its PodGroup's, and not its pods' highest. */
    bool is_admitted, is_listed, is_sorted;
    const char *hold_reason;        /* Set if all of its tasks are known to have this one. */
    VEC(struct queued_pod *) tasks; /* The waiting pods, with NULL where one has left. */
    size_t waiting, placed;
    size_t next_task, end_task; /* The range of tasks that are still to be tried in this cycle. */
    double keys[JOB_ORDERS];    /* The job's sort keys in this cycle. Lower goes first. */
    int64_t *allocated, *minimum;
};

struct ledger {
    struct cluster *cluster;
    int resources;
    VEC(struct batch_queue *) queues;
    const struct objects *objects; /* Where the queues' specs come from. */
    /* The jobs with waiting pods now or since the last cycle began, oldest first. */
    VEC(struct batch_job *) listed;
    struct map jobs;
    uint64_t jobs_made;
    int64_t awaited[RESOURCE_LIMIT]; /* What admitted jobs still lack of their minimum. */
    int64_t total[RESOURCE_LIMIT];   /* Allocatable, as of `node_version`. */
    uint64_t node_version;
};

void ledger_init(struct ledger *ledger, struct cluster *cluster);
/* Takes up the Queues that have been applied since the last call. A deleted Queue keeps its jobs. */
void ledger_follow_queues(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

/* Adds a waiting pod to its job. Placed pods are counted automatically, by listening to the cluster. */
void ledger_add(struct ledger *ledger, struct queued_pod *queued);
void ledger_remove(struct ledger *ledger, struct queued_pod *queued);

/* Does the work of batch_count_update. */
void ledger_count_update(struct ledger *ledger, const struct queued_pod *queued, int sign);

/* Call this at the start of a cycle. It forgets the pods and jobs that have left, and adds up the nodes' resources. */
void ledger_refresh(struct ledger *ledger);

/* Works out the minimum resources of a job that has yet to be admitted. */
void ledger_compute_minimum(const struct ledger *ledger, struct batch_job *job);
void ledger_admit(struct ledger *ledger, struct batch_job *job);

static inline int32_t job_min_members(const struct batch_job *job)
{
    return job->gang ? job->gang->spec->min_members : 1;
}
