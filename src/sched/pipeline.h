/* One profile's plugins, running on one view of the cluster: filter, then score or preempt. Deciding changes neither
 * the cluster nor any queue, so anything may ask "where would this pod go?". */
#pragma once

#include "sched/config.h"
#include "sched/cycle.h"

enum decision_kind { DECISION_NODE, DECISION_PREEMPT, DECISION_UNSCHEDULABLE, DECISION_ERROR };

/* All that a failure without preemption leaves behind. */
struct failure {
    uint64_t rejectors; /* Bits by the profile's plugin slots. */
    bool starved;       /* Only more room on some node, or a change to the nodes, can alter the outcome. */
    bool may_preempt;
    /* A starved pod may also have been stopped by a filter that is local to each node. If that is a rejector, it and
     * the room filter stay so while these two nodes stay as they are. */
    bool is_stopped_locally;
    const struct node *witnesses[2];
};

struct decision {
    enum decision_kind kind;
    struct node *node; /* Chosen or nominated. */
    pod_array victims;
    struct failure failure;
    bool clears_nomination, is_put_off;
    int64_t put_off_until_us;
    bool walked; /* The start index moves on by `examined`. */
    size_t examined;
    bool repeatable; /* Any pod of its class would fail in just this way, while the cluster stays as it is. */
};

struct question {
    const struct pod *pod;
    const struct node *nominated;
    size_t start_index;
    const uint64_t *among; /* If it is given, only these positions are examined. */
    bool skips_post_filter;
    bool examines_all; /* Whatever share of the nodes the profile asks for. */
    bool explained;    /* Take no shortcuts, and keep what pipeline_explain needs. */
};

struct pipeline;

struct pipeline *pipeline_create(const struct profile *profile, struct cluster *cluster, struct engine_options options,
                                 struct waiting_pods *permits);
void pipeline_destroy(struct pipeline *pipeline);

/* The result lasts until the pipeline's next call. */
const struct decision *pipeline_decide(struct pipeline *pipeline, const struct question *question);

/* How one node fares among all that fit. */
struct node_standing {
    bool fits;
    bool would_sample; /* More nodes fit than the profile has the scheduler look for. */
    size_t better, worse;
};
struct node_standing pipeline_standing(struct pipeline *pipeline, const struct question *question,
                                       const struct node *node);

/* All the nodes that fit. The list lasts until the pipeline's next call, but for this one: */
position_list pipeline_list_feasible(struct pipeline *pipeline, const struct pod *pod);
/* One plugin's scores for them. NULL if the profile lacks it, or they are all alike. */
const int64_t *pipeline_scores_by(struct pipeline *pipeline, const char *plugin_name);

/* Filters alone, on nodes of the caller's choice. The cluster must stay as it is after the first call. */
struct trial_result {
    bool fits;
    bool is_final; /* The rejection has nothing to do with other nodes. */
    size_t filters_passed;
    const char *reason; /* Lasts as long as the catalog. */
};

void pipeline_begin_trial(struct pipeline *pipeline, const struct pod *pod);
struct trial_result pipeline_try(struct pipeline *pipeline, const struct node *node);

/* After a failure: what stopped the nodes that came nearest. The text lasts as long as the catalog. */
const char *pipeline_wait_reason(struct pipeline *pipeline);
/* The same, if the pod failed for another reason than the nodes' filters; otherwise NULL. */
const char *pipeline_hold_reason(const struct pipeline *pipeline);
/* Runs the filters alone, and gives the wait reason; NULL if some node fits. It calls no extender. */
const char *pipeline_why_no_node_fits(struct pipeline *pipeline, const struct pod *pod, const struct node *nominated);

struct resources pipeline_min_free_resources(struct pipeline *pipeline, const struct pod *pod);

bool pipeline_admits(struct pipeline *pipeline, const struct pod *pod);
struct queue_key pipeline_queue_key(struct pipeline *pipeline, const struct pod *pod, int64_t timestamp_us);
bool pipeline_overrides_backoff(const struct pipeline *pipeline);

/* The kinds of event that any of the rejectors listens to, and whether this one wakes the pod. */
unsigned pipeline_registered_events(const struct pipeline *pipeline, uint64_t rejectors);
bool pipeline_queueing_hint(struct pipeline *pipeline, uint64_t rejectors, const struct pod *pod,
                            const struct cluster_event *event);

/* The cards that the pod is to get on the node. */
uint64_t pipeline_pick_cards(struct pipeline *pipeline, const struct pod *pod, const struct node *node);

/* Reserve and Permit, straight after a DECISION_NODE. `slots` gets the plugins that rejected, or that wait. */
enum permit pipeline_reserve(struct pipeline *pipeline, const struct node *node, uint64_t *slots, int64_t *timeout_us);
void pipeline_unreserve(struct pipeline *pipeline, const struct pod *pod, const struct node *node);

/* PreBind and Bind. On a failure `slots` gets the plugin that rejected, if one did. */
bool pipeline_bind(struct pipeline *pipeline, const struct pod *pod, const struct node *node, uint64_t *slots);
void pipeline_post_bind(struct pipeline *pipeline, const struct pod *pod, const struct node *node);
