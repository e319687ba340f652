/* What the architectures have in common. Private to this folder.
 *
 * Pods that are ready to be scheduled wait in a job queue, grouped by job. A worker is one scheduler of the
 * architecture. It takes pods from its queue in a transaction: it plans on the cluster as it is when the transaction
 * begins, and commits when its decision time is over. */
#pragma once

#include "architectures/scheduling.h"
#include "base/clock.h"
#include "sched/scheduler_parts.h"

/* The pods of one job that are in a job queue, as a linked list. */
struct queued_job {
    uint64_t id;
    struct rank rank;
    struct worker *worker;
    struct queued_pod *first, *last;
    size_t pods;
    GSequenceIter *place;
    /* For YARN's delay scheduling: how many heartbeats the job has passed up, and the last heartbeat that it saw. */
    uint64_t heartbeats_passed, heartbeat_seen;
    /* For YARN: the job has had a grant, so its decision time per job has been charged. */
    bool was_granted;
};

struct worker {
    const struct scheduler_spec *spec;
    size_t index;
    /* Its jobs, sorted by rank. In the monolithic and flow models, all workers share one queue. */
    GSequence *job_queue;
    struct map jobs; /* Its queued jobs, by id. */
    /* The node at which its next search starts, like kube-scheduler's nextStartNodeIndex. */
    size_t start_index;
    bool is_busy;
    /* For YARN: the heartbeat in which this queue could use nothing more. */
    uint64_t heartbeat_declined;
    /* What its placed pods request. It is kept only if the model has `tracks_allocations`. */
    struct resources allocation;
};

/* One pod of a transaction, with the node that is planned for it. */
struct pick {
    struct queued_pod *queued; /* NULL once the pod has been withdrawn or committed. */
    struct rank rank;
    struct node *node; /* NULL if the node is chosen at the commit. */
    /* The node's count of placements when it was picked, for detecting conflicts by version. */
    uint64_t placements_seen;
    bool is_refused;
};

struct transaction {
    struct worker *worker; /* NULL for a pause after a conflict, at whose end the pods go back to the job queue. */
    int64_t end_us;
    VEC(struct pick) picks;
    size_t committed, placed, refused;
    bool is_committing;
    struct resources locked; /* Resources that count towards scheduling_locked until the transaction ends. */
};

/* The hooks of one architecture. Only `work` is required. */
struct model {
    size_t state_size;
    bool shares_job_queue, tracks_allocations;
    void (*start)(struct scheduling *scheduling);
    void (*stop)(void *state);
    /* Begins the transactions that are due, and returns whether there were any. If it returns false, `due_us` says
     * when to call it again. */
    bool (*work)(struct scheduling *scheduling);
    /* Called when a pod is about to be bound. */
    void (*bound)(struct scheduling *scheduling, const struct proposal *proposal);
    void (*transaction_ended)(struct scheduling *scheduling, const struct transaction *transaction);
};

extern const struct model model_monolithic, model_shared_state, model_mesos, model_yarn, model_flow;

struct scheduling {
    const struct architecture *architecture;
    const struct model *model;
    void *state; /* The model's own state, of `state_size` bytes. */
    struct scheduler *core;
    struct cluster *cluster;
    int64_t now_us, due_us, longest_transaction_us;
    struct loop_guard fruitless_transactions; /* Counts the transactions since the core's last progress. */
    VEC(struct worker) workers;
    size_t pods_in_job_queues;
    struct resources min_needed;            /* No pod in the job queues asks for less than this. */
    VEC(struct transaction *) transactions; /* The open transactions. The next to end is last. */
    VEC(uint64_t) placements;               /* Indexed by node id: how many pods have been bound to the node. */
    VEC(uint64_t) among;                    /* A scratch bit set of node positions, which is all zero between uses. */
    struct resources locked;
    pod_array evictions; /* A model adds pods here to have them preempted. */
    uint64_t arrivals, changes_explained;
    scheduler_work_listener *listener;
    void *listener_context;
};

/* A counter that rises with every change that could make a transaction which placed nothing come out differently. */
static inline uint64_t scheduling_changes(const struct scheduling *scheduling)
{
    return scheduling->core->progress.count + scheduling->arrivals;
}

/* Returns the first multiple of the architecture's interval that is not in the past. If `taken_us` is the present
 * time, the present tick has been used and is skipped. */
static inline int64_t scheduling_next_tick_us(const struct scheduling *scheduling, int64_t taken_us)
{
    int64_t interval_us = scheduling->architecture->interval_us,
            from_us = scheduling->now_us + (taken_us == scheduling->now_us);
    return time_after(from_us, (interval_us - from_us % interval_us) % interval_us);
}

/* Creates one worker for each of the architecture's schedulers. */
void workers_create(struct scheduling *scheduling);
void workers_free(struct scheduling *scheduling);

/* Returns the worker that schedules this pod, or NULL if none takes it. */
struct worker *worker_for(const struct scheduling *scheduling, const struct queued_pod *queued);

/* Returns the worker's decision time for this many jobs and pods. It also tells the listener that the worker is busy
 * for that long, starting `after_us` from the present. */
int64_t worker_spend(struct scheduling *scheduling, const struct worker *worker, int64_t after_us, size_t jobs,
                     size_t pods);

/* The total allocatable resources of the nodes that are present. */
struct resources cluster_capacity(const struct cluster *cluster);

/* The largest share that `part` has of any one resource in `whole`. */
double dominant_share(struct resources part, struct resources whole);

/* Adds the pod to its job in its worker's queue. If the job is not queued yet, it is inserted at `rank`. */
void job_queue_add(struct scheduling *scheduling, struct queued_pod *queued, struct rank rank);

/* Removes the pod from its job queue. The job is freed when its last pod is removed. */
void job_queue_remove(struct scheduling *scheduling, struct queued_pod *queued);

/* Returns the first job, or NULL if the queue is empty. Before that, it moves up the jobs whose backoff is over. */
struct queued_job *job_queue_first(const struct scheduling *scheduling, GSequence *job_queue);

/* Returns the next job in the queue, or NULL at the end. */
struct queued_job *job_queue_next(const struct queued_job *job);

/* Gives a wait reason to each queued pod that has none and fits nowhere. */
void job_queues_explain(struct scheduling *scheduling);

/* Begins an empty transaction. Add pods with transaction_pick or transaction_plan, and then call transaction_submit. */
struct transaction *transaction_create(struct worker *worker);

/* Decides where the pod would go on the cluster as it is, without placing it. `among` is a bit set of the node
 * positions to consider, or NULL for all. */
const struct decision *transaction_decide(struct scheduling *scheduling, struct queued_pod *queued,
                                          const uint64_t *among, bool with_post_filter);

/* Whether the pod passes the filters on this node. */
bool transaction_fits(struct scheduling *scheduling, struct queued_pod *queued, const struct node *node);

/* Adds a pod to the transaction. `node` is NULL to choose one at the commit. The pod must be in a job queue, and
 * stays there until the transaction is submitted. */
void transaction_pick(struct scheduling *scheduling, struct transaction *transaction, struct queued_pod *queued,
                      struct node *node);

/* Like transaction_pick, but also puts the pod on the node for the time being, so that the rest of the plan sees it. */
void transaction_plan(struct scheduling *scheduling, struct transaction *transaction, struct queued_pod *queued,
                      struct node *node);

/* Takes the planned pods off their nodes again, from the pick at index `first` on. */
void transaction_unplan(struct scheduling *scheduling, const struct transaction *transaction, size_t first);

/* Takes ownership of the transaction, and schedules its commit for `duration_us` from the present. Its pods leave
 * the job queue. Planned pods must first be taken off their nodes with transaction_unplan. */
void transaction_submit(struct scheduling *scheduling, struct transaction *transaction, int64_t duration_us);

/* Takes one step in committing the transaction that ends next: it commits one pod, or ends the transaction. Returns
 * whether it filled in `proposal`. */
bool transaction_commit(struct scheduling *scheduling, struct proposal *proposal);
void transaction_destroy(struct transaction *transaction);

/* Makes an ordinary scheduling attempt on the cluster as it is, with all its consequences, such as preemption and
 * backoff. Returns whether it filled in `proposal`. */
bool worker_attempt(struct scheduling *scheduling, struct worker *worker, struct queued_pod *queued,
                    struct proposal *proposal);

static inline struct resources pod_need(const struct pod *pod)
{
    return (struct resources){pod->requests.cpu.amount, pod->requests.memory.amount, pod->requests.gpu_milli};
}

static inline void resources_add(struct resources *resources, struct resources more, int sign)
{
    resources->millicpu += sign * more.millicpu;
    resources->memory_bytes += sign * more.memory_bytes;
    resources->gpu_milli += sign * more.gpu_milli;
}

static inline struct resources resources_min(struct resources a, struct resources b)
{
    return (struct resources){MIN(a.millicpu, b.millicpu), MIN(a.memory_bytes, b.memory_bytes),
                              MIN(a.gpu_milli, b.gpu_milli)};
}

/* The node's free resources minus `locked`, and never less than zero. */
static inline struct resources node_free_beyond(const struct node *node, struct resources locked)
{
    return (struct resources){MAX(node_free(node, RESOURCE_CPU) - locked.millicpu, 0),
                              MAX(node_free(node, RESOURCE_MEMORY) - locked.memory_bytes, 0),
                              MAX(node_free(node, RESOURCE_GPU) - locked.gpu_milli, 0)};
}

/* Returns false if the node is too full for even the smallest pod in the job queues. */
static inline bool node_may_fit_queued_pod(const struct scheduling *scheduling, const struct node *node)
{
    return node_free(node, RESOURCE_PODS) > 0 &&
           resources_cover(node_free_beyond(node, (struct resources){0}), scheduling->min_needed);
}
