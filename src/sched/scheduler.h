/* One scheduler: a queue, a pipeline for each profile, and a view of the cluster. Mirrors Scheduler in
 * pkg/scheduler/scheduler.go. It only proposes bindings and preemptions, and the world carries them out. */
#pragma once

#include "sched/explanation.h"
#include "sched/permit.h"

enum proposal_kind { PROPOSAL_BIND, PROPOSAL_PREEMPT };

struct proposal {
    enum proposal_kind kind;
    struct queued_pod *queued; /* With PROPOSAL_BIND, the pod is already assumed on the node. */
    struct node *node;
    const pod_array *victims; /* Lasts until the next proposal. */
};

/* Is called for each attempt on a pod with `is_explain_target`. It must destroy the explanation. */
typedef void attempt_listener(void *context, const struct pod *pod, struct explanation *explanation, int64_t now_us);

struct scheduler;

/* Borrows the configuration and the view. */
struct scheduler *scheduler_create(const struct scheduler_config *config, struct cluster *cluster,
                                   struct engine_options options);
void scheduler_destroy(struct scheduler *scheduler);

void scheduler_set_attempt_listener(struct scheduler *scheduler, attempt_listener *listener, void *context);

/* Adds a pending pod, which must not move in memory until it is bound or withdrawn. `nominated` is usually NULL. */
void scheduler_submit(struct scheduler *scheduler, struct queued_pod *queued, struct node *nominated, int64_t now_us);

/* Removes a pod that has not been bound, wherever it is waiting. */
void scheduler_withdraw(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us);

/* Gives a pod the spec and the requests of `updated`, which is otherwise a copy of it, and wakes the pods that this may
 * help. `node` is the node that the pod is bound to, or NULL. A waiting pod keeps its place in the queue, its backoff
 * and its nomination. */
void scheduler_update_pod(struct scheduler *scheduler, struct queued_pod *queued, struct node *node,
                          const struct pod *updated, int64_t now_us);

/* Attempts pods until there is a proposal, and returns true, or until no pod is ready. */
bool scheduler_propose(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal);

/* Call this once a PROPOSAL_BIND has been carried out. It runs PostBind, and wakes the pods that the binding may
 * help. */
void scheduler_confirm_binding(struct scheduler *scheduler, const struct proposal *proposal, int64_t now_us);

/* Call this after each change to the view that the scheduler did not make itself. */
void scheduler_notify(struct scheduler *scheduler, const struct cluster_event *event, int64_t now_us);

/* Call this before removing a node: pods that are only assumed there go back to the queue. */
void scheduler_vacate(struct scheduler *scheduler, const struct node *node, int64_t now_us);

/* When the scheduler next has something to do unprompted, or TIME_NEVER. With `unsettled`, retries that cannot come out
 * differently do not count. */
int64_t scheduler_next_timer_us(const struct scheduler *scheduler, bool unsettled);
void scheduler_run_timers(struct scheduler *scheduler, int64_t now_us);

/* Pods can be assumed and rejected again and again for ever. Returns whether the run has reached LOOP_OF_REJECTIONS. */
bool scheduler_is_in_endless_loop(const struct scheduler *scheduler, int64_t now_us);

const struct waiting_pods *scheduler_waiting_pods(const struct scheduler *scheduler);

/* What an attempt on the pod would decide now. It changes nothing. */
struct explanation *scheduler_explain(struct scheduler *scheduler, const struct pod *pod, const struct node *nominated);
/* The same, but the search begins at the first node, as it does in a scheduler that has just started. */
struct explanation *scheduler_explain_first(struct scheduler *scheduler, const struct pod *pod,
                                            const struct node *nominated);
