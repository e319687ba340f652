/* The inside of a scheduler, for the files that make it up, and for the architectures, which run its steps one by one.
 */
#pragma once

#include "base/loop_guard.h"
#include "sched/batch/batch.h"
#include "sched/queue.h"
#include "sched/scheduler.h"

struct scheduler {
    const struct scheduler_config *config;
    struct cluster *cluster;
    VEC(struct pipeline *) pipelines; /* One for each profile. */
    struct queue *queue;
    struct batch *batch; /* If there is one, it takes the queue's place. */
    size_t start_index;  /* Where the next search for nodes begins: upstream's nextStartNodeIndex. */
    struct waiting_pods permits;
    struct node *bound_was_nominated; /* The node that the pod of the last PROPOSAL_BIND had been nominated to. */
    pod_array victims;
    uint64_t volume_bindings_seen;
    /* It is progress when a pod comes, goes, changes or is bound, or a node changes. It is doubtful progress when an
     * assumed pod is taken off its node again. */
    struct progress progress;
    struct loop_guard rejections; /* Counts the assumed pods that went back to the queue. */
    bool skips_nothing;           /* Attempts take time, so even one that is bound to fail is made. */
    attempt_listener *listener;
    void *listener_context;
};

/* Records that a pod or a node has changed. That is progress, and a batch scheduler needs another cycle. */
void scheduler_note_change(struct scheduler *scheduler, int64_t now_us);

/* Puts a submitted pod in the queue, at the place that its submission gives it, unless PreEnqueue keeps it out. Returns
 * whether it is in the queue. */
bool scheduler_enqueue(struct scheduler *scheduler, struct queued_pod *queued, struct node *nominated, int64_t now_us);

/* The pipeline of the profile that takes the pod, or NULL if none does. */
struct pipeline *scheduler_pipeline_for(const struct scheduler *scheduler, const struct pod *pod);

/* Runs one scheduling cycle for the pod, and moves the start index on. It does not act on the decision. */
const struct decision *scheduler_decide(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us);

/* Moves the start index on, modulo the number of nodes. Even 0 has an effect, if nodes have been removed. */
void scheduler_advance_start(struct scheduler *scheduler, size_t examined);

/* If the pod is an explain target, tells the listener how its pipeline answers the question. */
void scheduler_report(struct scheduler *scheduler, const struct queued_pod *queued, struct question question,
                      int64_t now_us);

/* If the pod is an explain target, tells the listener what an ordinary attempt would decide now. */
void scheduler_report_attempt(struct scheduler *scheduler, const struct queued_pod *queued, int64_t now_us);

/* Decides on the pod and acts on the decision, as upstream's ScheduleOne does. Returns whether there is a proposal. */
bool scheduler_attempt(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us,
                       struct proposal *proposal);

/* Acts on a DECISION_NODE: assumes the pod, and binds it unless it has to wait. Returns whether there is a proposal. */
bool scheduler_place(struct scheduler *scheduler, struct queued_pod *queued, struct node *node, int64_t now_us,
                     struct proposal *proposal);

/* Acts on any other decision, as upstream's handleSchedulingFailure does. Returns whether it proposes a preemption. */
bool scheduler_fail(struct scheduler *scheduler, struct queued_pod *queued, const struct decision *decision,
                    int64_t now_us, struct proposal *proposal);

/* Nominates the pod to `node`, which may be NULL. Returns the node that has lost the nomination, if any. */
struct node *scheduler_set_nomination(struct scheduler *scheduler, struct queued_pod *queued, struct node *node);

/* Wakes the pods that the pod's nomination may have kept off `node`. Does nothing if `node` is NULL. */
void scheduler_announce_nomination_ended(struct scheduler *scheduler, const struct pod *pod, const struct node *node,
                                         int64_t now_us);

/* Ends the pod's nomination, if it has one, and announces that. */
void scheduler_clear_nomination(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us);

/* Puts the pod on the node in the scheduler's view, and runs Reserve and Permit. */
struct assumed_pod scheduler_assume(struct scheduler *scheduler, struct queued_pod *queued, struct node *node,
                                    int64_t now_us);

/* Lists an assumed pod among those that wait at Permit. */
void scheduler_add_waiting_pod(struct scheduler *scheduler, struct assumed_pod assumed);

/* Call this when something other than the scheduler may have taken resources on the node. The pods that wait at Permit
 * there are bound all the same. */
void scheduler_note_resources_taken(struct scheduler *scheduler, const struct node *node);

/* Binds an assumed pod, or sends it back to the queue if a plugin rejects it. Returns whether there is a proposal. */
bool scheduler_finish_binding(struct scheduler *scheduler, struct assumed_pod assumed, int64_t now_us,
                              struct proposal *proposal);

/* Takes a pod that waits at Permit off its node. With `requeue` it goes back to the queue. */
void scheduler_reject_assumed(struct scheduler *scheduler, const struct queued_pod *queued, bool requeue,
                              int64_t now_us);

/* Binds or rejects the first pod whose wait at Permit is over. Returns whether there was such a pod. */
bool scheduler_finish_next_waiting_pod(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal,
                                       bool *proposed);
