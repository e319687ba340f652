/* The inside of a scheduler, for the files that make it up and for the architectures, which take its steps themselves.
 */
#pragma once

#include "sched/batch/batch.h"
#include "sched/queue.h"
#include "sched/scheduler.h"

enum { MEMO_SIZE = 256 };

/* How a pod of this class failed, for as long as the cluster stays at this version. */
struct memo {
    uint64_t class, version;
    struct failure failure;
    bool walked;
    const char *wait_reason, *hold_reason;
};

struct scheduler {
    const struct scheduler_config *config;
    struct cluster *cluster;
    VEC(struct pipeline *) pipelines; /* One for each profile. */
    struct queue *queue;
    struct batch *batch; /* If there is one, it takes the queue's place. */
    size_t start_index;
    struct waiting_pods permits;
    struct node *bound_was_nominated; /* Of the pod in the last PROPOSAL_BIND. */
    pod_array victims;
    struct memo memos[MEMO_SIZE];
    uint64_t newest_memo_version, volume_bindings_seen;
    int64_t changed_us; /* When a pod last came, went or was bound, or a node changed. */
    uint64_t changes;   /* Counts those, and the pods that were turned away. */
    bool has_turned_away;
    bool skips_nothing; /* Attempts take time, so even one that is bound to fail is made. */
    attempt_listener *listener;
    void *listener_context;
};

/* scheduler.c */
const struct decision *scheduler_decide(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us);
/* Tells the watcher, if the pod has one, what the pipeline answers. */
void scheduler_report(struct scheduler *scheduler, const struct queued_pod *queued, struct question question,
                      int64_t now_us);
/* These return whether there is a proposal. The second follows a DECISION_NODE, and the third any other. */
bool scheduler_attempt(struct scheduler *scheduler, struct queued_pod *queued, int64_t now_us,
                       struct proposal *proposal);
bool scheduler_place(struct scheduler *scheduler, struct queued_pod *queued, struct node *node, int64_t now_us,
                     struct proposal *proposal);
bool scheduler_fail(struct scheduler *scheduler, struct queued_pod *queued, const struct decision *decision,
                    int64_t now_us, struct proposal *proposal);
/* Returns the node that the pod was nominated to, if that is now another or none. */
struct node *scheduler_set_nomination(struct scheduler *scheduler, struct queued_pod *queued, struct node *node);
void scheduler_announce_nomination_ended(struct scheduler *scheduler, const struct pod *pod, const struct node *node,
                                         int64_t now_us);

/* assumption.c. The pod is put on the node, and runs Reserve and Permit. */
struct assumed_pod scheduler_assume(struct scheduler *scheduler, struct queued_pod *queued, struct node *node,
                                    int64_t now_us);
void scheduler_add_waiting_pod(struct scheduler *scheduler, struct assumed_pod assumed);
/* Binds the pod or gives it up. Returns whether there is a proposal. */
bool scheduler_finish_binding(struct scheduler *scheduler, struct assumed_pod assumed, int64_t now_us,
                              struct proposal *proposal);
void scheduler_reject_assumed(struct scheduler *scheduler, const struct queued_pod *queued, bool requeue,
                              int64_t now_us);
/* Acts on the first pod at the desk whose wait is over. Returns whether there was one. */
bool scheduler_settle_a_permit(struct scheduler *scheduler, int64_t now_us, struct proposal *proposal, bool *proposed);
