/* A pipeline is one profile's plugins, running on one view of the cluster. It is upstream's Framework, from
 * pkg/scheduler/framework/runtime/framework.go. Deciding changes neither the cluster nor any queue, so any part of
 * podsim may ask where a pod would go. */
#pragma once

#include "sched/config.h"
#include "sched/cycle.h"

enum decision_kind { DECISION_NODE, DECISION_PREEMPT, DECISION_UNSCHEDULABLE, DECISION_ERROR };

/* What the queue needs to know about a failed attempt. Only the fast engine uses the fields after `rejectors`. */
struct failure {
    /* The plugins that rejected the pod (upstream's UnschedulablePlugins), as bits by slot. */
    uint64_t rejectors;
    bool starved; /* Only more free resources on some node, or a change to the nodes, can alter the outcome. */
    bool may_preempt;
    /* A starved pod may also have been stopped by a filter that is local to each node. If that filter is a rejector,
     * the witnesses are one node that the resource filter rejected and one that the local filter did. Both filters
     * remain rejectors for as long as those two nodes do not change. */
    bool is_stopped_locally;
    const struct node *witnesses[2];
};

struct decision {
    enum decision_kind kind;
    struct node *node; /* Chosen or nominated. */
    pod_array victims;
    struct failure failure;
    struct shared_claim *deallocated; /* A resource claim that is to give up its devices, or NULL. */
    bool clears_nomination, is_deferred;
    int64_t deferred_until_us;
    bool walked; /* The nodes were searched, so the start index moves on by `examined`. */
    size_t examined;
    bool repeatable; /* Any pod of its class would fail in just this way, while the cluster stays as it is. */
};

/* What a caller asks the pipeline to decide. */
struct question {
    const struct pod *pod;
    const struct node *nominated;
    size_t start_index;
    const uint64_t *among; /* If it is not NULL, only the nodes in this bit set of positions are examined. */
    bool skips_post_filter;
    bool examines_all; /* Ignore percentageOfNodesToScore. */
    bool explained;    /* Take no shortcuts, and keep what pipeline_explain needs. */
};

struct pipeline;

/* Borrows its arguments. `permits` is NULL for a pipeline that only answers questions. */
struct pipeline *pipeline_create(const struct profile *profile, struct cluster *cluster, struct engine_options options,
                                 struct waiting_pods *permits);
void pipeline_destroy(struct pipeline *pipeline);

/* Runs one scheduling cycle. The result lasts until the pipeline's next call. */
const struct decision *pipeline_decide(struct pipeline *pipeline, const struct question *question);

/* How one node's total score compares with those of the other feasible nodes. */
struct node_ranking {
    bool fits;
    size_t better, worse;
    /* The two arrays last until the pipeline's next call. */
    position_list feasible;
    const int32_t *totals; /* By position. */
    size_t sample_size;    /* How many of the feasible nodes the scheduler would score. */
};
struct node_ranking pipeline_rank_node(struct pipeline *pipeline, const struct question *question,
                                       const struct node *node);

struct score_table {
    position_list nodes;   /* In rising order. */
    const int64_t *scores; /* Not weighted; by score hook, and then in the order of `nodes`. */
    const int32_t *totals; /* By position. */
};

/* After pipeline_rank_node: scores some of the feasible nodes as if the search had found only those. It calls no
 * extender. It may be called again, and the result lasts until then. */
struct score_table pipeline_score_sample(struct pipeline *pipeline, position_list sample);

/* Lists all the nodes that fit. The list lasts until the pipeline's next call, other than pipeline_scores_by. */
position_list pipeline_list_feasible(struct pipeline *pipeline, const struct pod *pod);

/* One plugin's scores for the nodes that were just listed. NULL if the profile lacks the plugin, or all score the
 * same. */
const int64_t *pipeline_scores_by(struct pipeline *pipeline, const char *plugin_name);

/* A *trial* runs only the filters, on nodes of the caller's choice. */
struct trial_result {
    bool fits;
    bool is_final; /* The rejection does not depend on any other node. */
    size_t filters_passed;
    const char *reason; /* Lasts as long as the catalog. */
};

/* Runs PreFilter for the pod. The cluster must not change between this and the calls to pipeline_try that follow. */
void pipeline_begin_trial(struct pipeline *pipeline, const struct pod *pod);
struct trial_result pipeline_try(struct pipeline *pipeline, const struct node *node);

/* After a failure: the reason why the nodes that passed the most filters were rejected. The text lasts as long as the
 * catalog. */
const char *pipeline_wait_reason(struct pipeline *pipeline);

/* After a failure: its reason if that was an error, an extender or PreFilter's `wait_reason`, and otherwise NULL. */
const char *pipeline_hold_reason(const struct pipeline *pipeline);

/* Runs only the filters, and returns the wait reason, or NULL if some node fits. It calls no extender. */
const char *pipeline_why_no_node_fits(struct pipeline *pipeline, const struct pod *pod, const struct node *nominated);

/* The resource filter rejects the pod on any node that has less than this free. */
struct resources pipeline_min_free_resources(struct pipeline *pipeline, const struct pod *pod);

/* Runs the PreEnqueue plugins, and returns whether the pod may enter the queue. */
bool run_pre_enqueue_plugins(struct pipeline *pipeline, const struct pod *pod);

/* For a pod that may not: returns the words of the plugin that holds it, or `fallback` if that has none. */
const char *pipeline_why_held(struct pipeline *pipeline, const struct pod *pod, const char *fallback);

/* Asks the QueueSort plugin for the pod's place in the order. */
struct queue_key pipeline_queue_key(struct pipeline *pipeline, const struct pod *pod, int64_t timestamp_us);
bool pipeline_overrides_backoff(const struct pipeline *pipeline);

/* The kinds of event for which any of the rejectors has registered (upstream's EventsToRegister). */
unsigned pipeline_registered_events(const struct pipeline *pipeline, uint64_t rejectors);

/* Whether the QueueingHint of any rejector says that the event may help the pod (upstream's isPodWorthRequeuing). */
bool pipeline_queueing_hint(struct pipeline *pipeline, uint64_t rejectors, const struct pod *pod,
                            const struct cluster_event *event);

/* The GPU cards that the pod is to get on the node, as a mask. */
uint64_t pipeline_pick_cards(struct pipeline *pipeline, const struct pod *pod, const struct node *node);

/* Runs Reserve and Permit, straight after a DECISION_NODE. `slots` gets the plugin that rejected, or those that
 * wait. */
enum permit pipeline_reserve(struct pipeline *pipeline, const struct node *node, uint64_t *slots, int64_t *timeout_us);
void pipeline_unreserve(struct pipeline *pipeline, const struct pod *pod, const struct node *node);

/* Runs PreBind and Bind. On a failure, `slots` gets the plugin that rejected, if one did. */
bool pipeline_bind(struct pipeline *pipeline, const struct pod *pod, const struct node *node, uint64_t *slots);
void pipeline_post_bind(struct pipeline *pipeline, const struct pod *pod, const struct node *node);
