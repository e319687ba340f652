/* What the architectures have in common. Ready pods stand in a line, job by job. A worker takes a turn: it plans on the
 * cluster as it is when the turn begins, and commits when its decision time is over. */
#pragma once

#include "architectures/scheduling.h"
#include "base/clock.h"
#include "sched/scheduler_parts.h"

struct queued_job {
    uint64_t id;
    struct rank rank;
    struct worker *worker;
    struct queued_pod *first, *last;
    size_t pods;
    GSequenceIter *place;
    uint64_t heartbeats_passed, heartbeat_seen;
    bool was_granted;
};

struct worker {
    const struct scheduler_spec *spec;
    size_t index;
    GSequence *line; /* Of jobs, by rank. The monolith and the flow have one for all workers. */
    struct map jobs; /* Those in line, by id. */
    size_t start_index;
    bool is_busy;
    uint64_t heartbeat_declined;
    struct resources held; /* By its placed pods, if the model asks. */
};

struct pick {
    struct queued_pod *queued; /* NULL once it is withdrawn. */
    struct rank rank;
    struct node *node; /* NULL if that is decided at the commit. */
    uint64_t placements_seen;
    bool is_refused;
};

struct transaction {
    struct worker *worker; /* NULL for a pause, after which the pods go back in line. */
    int64_t end_us;
    VEC(struct pick) picks;
    size_t committed, placed, refused;
    bool is_committing;
    struct resources locked; /* Counted in the total until the end. */
};

struct model {
    size_t state_size;
    bool has_one_line, weighs_holdings;
    void (*start)(struct scheduling *scheduling);
    void (*stop)(void *state);
    /* Begins the turns that are due, and returns whether there were any. If not, it has set `due_us`. */
    bool (*work)(struct scheduling *scheduling);
    void (*bound)(struct scheduling *scheduling, const struct proposal *proposal);
    void (*transaction_ended)(struct scheduling *scheduling, const struct transaction *transaction);
};

extern const struct model model_monolithic, model_shared_state, model_mesos, model_yarn, model_flow;

struct scheduling {
    const struct architecture *architecture;
    const struct model *model;
    void *state; /* The model's. */
    struct scheduler *core;
    struct cluster *cluster;
    int64_t now_us, due_us, longest_transaction_us;
    uint64_t changes_at_transaction; /* The core's count of changes at the last turn. */
    uint64_t turns_unchanged;        /* The turns that saw that same count. */
    VEC(struct worker) workers;
    size_t pods_in_line;
    struct resources least_need;     /* No pod in line asks for less. */
    VEC(struct transaction *) turns; /* The next to end is last. */
    VEC(uint64_t) placements;        /* By node id. */
    VEC(uint64_t) among;             /* All zero between uses. */
    struct resources locked;
    pod_array evictions; /* For the model to fill. */
    uint64_t arrivals, changes_explained;
    scheduler_work_listener *listener;
    void *listener_context;
};

/* Rises with whatever could make a fruitless turn come out differently. */
static inline uint64_t scheduling_changes(const struct scheduling *scheduling)
{
    return scheduling->core->changes + scheduling->arrivals;
}

/* The first multiple of the interval that is neither past nor `taken_us`. */
static inline int64_t scheduling_next_tick_us(const struct scheduling *scheduling, int64_t taken_us)
{
    int64_t interval_us = scheduling->architecture->interval_us,
            from_us = scheduling->now_us + (taken_us == scheduling->now_us);
    return time_after(from_us, (interval_us - from_us % interval_us) % interval_us);
}

/* workers.c */
void workers_create(struct scheduling *scheduling);
void workers_free(struct scheduling *scheduling);
/* NULL if none takes the pod. */
struct worker *worker_for(const struct scheduling *scheduling, const struct queued_pod *queued);
/* Tells the listener, and returns how long it takes. */
int64_t worker_spend(struct scheduling *scheduling, const struct worker *worker, int64_t after_us, size_t jobs,
                     size_t pods);
/* Of the present nodes. */
struct resources cluster_capacity(const struct cluster *cluster);
double dominant_share(struct resources part, struct resources whole);

/* lines.c */
void line_join(struct scheduling *scheduling, struct queued_pod *queued, struct rank rank);
/* Frees the job with its last pod. */
void line_leave(struct scheduling *scheduling, struct queued_pod *queued);
/* NULL at the end. The first call moves up the jobs whose backoff is over. */
struct queued_job *line_first(const struct scheduling *scheduling, GSequence *line);
struct queued_job *line_next(const struct queued_job *job);
/* Gives a wait reason to each pod that has none and fits nowhere. */
void lines_explain(struct scheduling *scheduling);

/* turns.c */
struct transaction *transaction_create(struct worker *worker);
/* Where the pod would go now. `among` may be NULL. */
const struct decision *transaction_ask(struct scheduling *scheduling, struct queued_pod *queued, const uint64_t *among,
                                       bool with_post_filter);
bool transaction_fits(struct scheduling *scheduling, struct queued_pod *queued, const struct node *node);
/* The pod is in line, and stays there until the turn is sealed. */
void transaction_pick(struct scheduling *scheduling, struct transaction *transaction, struct queued_pod *queued,
                      struct node *node);
/* Also puts the pod on the node, for the rest of the plan to see. */
void transaction_plan(struct scheduling *scheduling, struct transaction *transaction, struct queued_pod *queued,
                      struct node *node);
/* Takes the planned pods off their nodes again, from this pick on. */
void transaction_lift(struct scheduling *scheduling, const struct transaction *transaction, size_t first);
/* Takes the turn over. Its pods must have been lifted. */
void transaction_seal(struct scheduling *scheduling, struct transaction *transaction, int64_t duration_us);
/* Takes one step of the commit of the last of `turns`. Returns whether there is a proposal. */
bool transaction_commit(struct scheduling *scheduling, struct proposal *proposal);
void transaction_destroy(struct transaction *transaction);
/* An attempt on the cluster as it is, with all its consequences. Returns whether there is a proposal. */
bool worker_attempt(struct scheduling *scheduling, struct worker *worker, struct queued_pod *queued,
                    struct proposal *proposal);

static inline struct resources pod_need(const struct pod *pod)
{
    return (struct resources){pod->requests.cpu.amount, pod->requests.memory.amount, pod->requests.gpu_milli};
}

static inline void resources_add(struct resources *room, struct resources more, int sign)
{
    room->millicpu += sign * more.millicpu;
    room->memory_bytes += sign * more.memory_bytes;
    room->gpu_milli += sign * more.gpu_milli;
}

static inline struct resources resources_min(struct resources a, struct resources b)
{
    return (struct resources){MIN(a.millicpu, b.millicpu), MIN(a.memory_bytes, b.memory_bytes),
                              MIN(a.gpu_milli, b.gpu_milli)};
}

/* What is free beyond `locked`. */
static inline struct resources node_spare(const struct node *node, struct resources locked)
{
    return (struct resources){MAX(node_free(node, RESOURCE_CPU) - locked.millicpu, 0),
                              MAX(node_free(node, RESOURCE_MEMORY) - locked.memory_bytes, 0),
                              MAX(node_free(node, RESOURCE_GPU) - locked.gpu_milli, 0)};
}

static inline bool node_may_serve_line(const struct scheduling *scheduling, const struct node *node)
{
    return node_free(node, RESOURCE_PODS) > 0 &&
           resources_cover(node_spare(node, (struct resources){0}), scheduling->least_need);
}
