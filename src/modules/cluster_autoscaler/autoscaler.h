/* The cluster autoscaler's state, and the functions that its files share. A function with a parameter `why` appends
 * its reasons to that, in whole sentences, unless it is NULL. */
#pragma once

#include "modules/budgets/budgets.h"
#include "modules/cluster_autoscaler/settings.h"
#include "modules/cluster_snapshot.h"
#include "modules/drains/drains.h"

/* A pending pod that may cause a scale-up. */
struct waiting_pod {
    const struct pod *pod;
    uint64_t submission;            /* If the pod's differs, its instance has been reused. */
    const struct machine *awaited;  /* The node that was ordered for it, or NULL. */
    struct waiting_pod *next_alike; /* During a scale-up: the next pod of its equivalence group. */
};

typedef VEC(struct waiting_pod *) waiting_pods;

/* What the autoscaler knows of one node. */
struct tracked_node {
    struct cluster_autoscaler *autoscaler;
    struct machine *machine;
    int64_t unneeded_since_us; /* TIME_NEVER while the node is needed. */
    int64_t recheck_us;        /* A node that was found unremovable is not simulated again until then. */
    uint64_t changes_seen;     /* The autoscaler's `changes` when the node was found unremovable. */
    bool awaits_recheck, has_soft_taint;
    bool is_blocked_for_a_time; /* A recheck may succeed even if nothing changes. */
    enum { STAYING, LEAVING_EMPTY, LEAVING_DRAINED } removal;
    struct timer step, deadline; /* For the next step of its removal, and for giving up on its drain. */
    struct node *upcoming;       /* While the node boots: its copy in the snapshot. */
};

struct cluster_autoscaler {
    struct world *world;
    const struct autoscaler_settings *rules;
    struct budgets *budgets;
    struct drains *drains;
    struct cluster_snapshot *snapshot;
    bool snapshot_is_current; /* The snapshot has been reset during this scan. */
    struct timer loop;
    int64_t loop_us, last_loop_us;

    VEC(struct waiting_pod) waiting;          /* Some of these may be bound or gone by now. */
    VEC(struct tracked_node *) tracked_nodes; /* By node id. */
    VEC(struct tracked_node *) booting, leaving;
    node_array destinations;     /* During a scale-up: the snapshot's existing and upcoming nodes. */
    struct map never_fits;       /* The pairs of a class of pods and a template node that can never fit. */
    struct map examined_classes; /* The classes of pods for which a pool has been sought in vain. */
    struct map unheld_workloads; /* The workloads of which a warning says that no pool holds their pods. */
    int64_t no_scale_down_until_us, last_join_us;
    int64_t *pools_paused_until_us; /* By pool, for scaleDownDelayTypeLocal. */
    uint64_t changes;               /* Counts the changes to pods and nodes. */

    struct loop_guard scale_downs; /* Counts the scale-downs that have begun since the last scale-up. */
    struct loop_guard reversals;   /* Counts the scale-downs that failed, or that a scale-up undid. */
};

static inline size_t pool_index(const struct cluster_autoscaler *autoscaler, const struct pool *pool)
{
    return (size_t)(pool - world_scenario(autoscaler->world)->fleet->pools.items);
}

static inline bool counts_as_daemon_set_pod(const struct pod_spec *spec)
{
    return spec->owner.type == OWNER_DAEMON_SET || spec->has_daemon_set_annotation;
}

/* cluster_autoscaler.c */

/* Makes sure that the first scan at or after this time is not skipped. */
void autoscaler_wake(struct cluster_autoscaler *autoscaler, int64_t time_us);
/* Returns the snapshot. The first call in each scan brings it up to date. */
struct cluster_snapshot *autoscaler_snapshot(struct cluster_autoscaler *autoscaler);
/* Starts the delay that follows a scale-up or a scale-down of the pool. */
void autoscaler_pause_scale_down(struct cluster_autoscaler *autoscaler, const struct pool *pool, int64_t delay_us);

/* reasons.c: appends one sentence, unless `why` is NULL. It returns true, so that a check can end with it. */
bool because(GString *why, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* limits.c */

/* Whether so few nodes are Ready that the autoscaler does nothing. */
bool cluster_is_unhealthy(const struct cluster_autoscaler *autoscaler, GString *why);
/* Returns how many more nodes the pool's own maximum and its health allow. */
size_t room_in_pool(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why);
/* Returns how many more nodes maxNodesTotal allows. */
size_t room_in_node_total(const struct cluster_autoscaler *autoscaler, GString *why);
/* Returns how many more of the pool's nodes coresTotal and memoryTotal allow. */
size_t room_in_resource_totals(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why);
/* Whether all three allow one more node. */
bool pool_can_grow(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why);
/* Whether the pool would fall below its minimum without one more of its nodes. */
bool pool_is_at_minimum(const struct cluster_autoscaler *autoscaler, const struct pool *pool, GString *why);
/* Whether the cluster would fall below the minimum of coresTotal or memoryTotal without the node. */
bool totals_need_node(const struct cluster_autoscaler *autoscaler, const struct machine *machine, GString *why);

/* waiting_pods.c */

/* Forgets the pods that are no longer waiting, and returns those that the scheduler has found unschedulable. */
waiting_pods waiting_list_unschedulable(struct cluster_autoscaler *autoscaler);
/* Adds the pods that fit an existing or upcoming node to the snapshot, and leaves the others in the list. */
void waiting_filter_out_schedulable(struct cluster_autoscaler *autoscaler, waiting_pods *pods);
/* Takes the pods that are within their scale-up delay off the list, and asks for a scan when that is over. */
void waiting_filter_out_young(struct cluster_autoscaler *autoscaler, waiting_pods *pods);
/* Returns when the pods are old enough for a scale-up. The list must not be empty. */
int64_t waiting_old_enough_us(const waiting_pods *pods);

/* estimator.c */

/* Pending pods that the scheduler treats alike. */
struct equivalence_group {
    struct waiting_pod *first, *last;
    bool *fits;  /* By pool: whether such a pod fits on a new node of the pool. */
    double size; /* For sorting: one pod's CPU and memory, as shares of the template node. */
};

typedef VEC(struct equivalence_group) equivalence_groups;

/* A pod that an option would schedule, with the index of its new node in that option. */
struct helped_pod {
    struct waiting_pod *waiting;
    size_t node;
};

/* One way to scale up: some new nodes of one pool. Upstream calls this expander.Option. */
struct scale_option {
    const struct pool *pool;
    VEC(const struct node_spec *) node_templates; /* The template of each new node. */
    VEC(struct helped_pod) pods;
};

typedef VEC(struct scale_option) scale_options;

/* Sorts the pods into groups, and tries each group on the pools that can grow. */
equivalence_groups equivalence_groups_create(struct cluster_autoscaler *autoscaler, const waiting_pods *pods);
void equivalence_groups_free(equivalence_groups *groups);
/* Packs the pods onto at most `max_nodes` new nodes of the pool. It changes the order of the groups. */
struct scale_option estimate_option(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                                    equivalence_groups *groups, size_t max_nodes);
void scale_options_free(scale_options *options);

/* similar_pools.c: returns the pool, and after it those with which balanceSimilarNodeGroups shares its scale-up. */
typedef VEC(const struct pool *) pool_array;
pool_array pools_to_balance(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                            const equivalence_groups *groups);

/* expanders.c */

/* Returns the best of the options, or NULL if there are none. */
const struct scale_option *expanders_choose(const struct cluster_autoscaler *autoscaler, const scale_options *options);
/* Whether only chance decides between the two. */
bool expanders_tie(const struct cluster_autoscaler *autoscaler, const struct scale_option *option,
                   const struct scale_option *other);

/* scale_up.c */

/* Returns whether it ordered nodes. The waiting pods that fit somewhere stay in the snapshot, so that scale_down sees
 * them. */
bool scale_up(struct cluster_autoscaler *autoscaler);
/* Grows the pools that are below their minimum. */
void scale_up_to_minimum(struct cluster_autoscaler *autoscaler);

/* unheld_pods.c */

/* Tries the pod on a new node in each of the pool's zones, and returns the result that came closest to a fit. */
struct trial_result try_on_new_node(struct cluster_autoscaler *autoscaler, const struct pool *pool,
                                    const struct pod *pod, GString *why);
/* Warns if no pool's new node would hold the pod. Until the run is over, only causes that cannot pass count. */
void warn_if_unheld(struct cluster_autoscaler *autoscaler, const struct pod *pod, bool run_is_over);

/* eligibility.c */

/* Returns the node as this scan sees it. Once the scan has used the snapshot, that is the copy there, which also has
 * the pods that are about to go to the node. */
const struct node *node_in_scan(const struct tracked_node *tracked);
/* Whether a node of an autoscaled pool is no candidate for removal, wherever its pods could go. */
bool node_is_ineligible(const struct tracked_node *tracked, GString *why);

/* removal_plan.c */

/* A node that is eligible for removal. */
struct candidate {
    struct tracked_node *tracked;
    bool is_empty;
    bool is_risky; /* A budget does not let all its pods go at once. */
    bool is_blocked_for_a_time;
};

typedef VEC(struct candidate) candidate_array;

/* The removals that one scan has simulated so far. */
struct removal_plan {
    struct cluster_autoscaler *autoscaler;
    size_t next_destination;
    struct map disruptions; /* From a budget to how many of its pods the plan evicts. */
    node_array emptied;     /* Nodes that the plan removes, and that the snapshot still has. */
};

/* Starts a plan in which the pods of the nodes that are being drained have their new places. */
struct removal_plan removal_plan_begin(struct cluster_autoscaler *autoscaler);
/* Sets each candidate's `is_empty`, and puts them in the order in which they are tried. */
void candidates_sort(candidate_array *candidates);
/* Adds the node's removal to the plan, unless a pod blocks it or fits nowhere else. Returns whether it did. */
bool removal_plan_add(struct removal_plan *plan, struct candidate *candidate, GString *why);
void removal_plan_end(struct removal_plan *plan);

/* drainability.c */

/* Whether this pod of the machine needs another node before the machine can be removed. */
bool pod_must_move(const struct tracked_node *tracked, const struct placed_pod *placed);
/* Returns until when a pod that must move blocks its node's removal: 0 if it does not, and TIME_NEVER if waiting does
 * not help. */
int64_t pod_blocks_until_us(const struct removal_plan *plan, const struct pod_instance *instance, GString *why);
/* Returns how many more of the budget's pods the plan may evict. */
int64_t disruptions_left(const struct removal_plan *plan, const struct budget *budget);

/* scale_down.c */

void scale_down(struct cluster_autoscaler *autoscaler);
/* Returns how long the node must be unneeded before it is removed. */
int64_t unneeded_time_us(const struct tracked_node *tracked);

/* node_removal.c */

/* Starts to remove the node. `drains` is set if it has pods that must move. */
void removal_begin(struct tracked_node *tracked, bool drains);
/* Resets what the autoscaler knows of the node, and cancels its removal. */
void removal_forget(struct tracked_node *tracked);

/* explain.c: the module's hooks of these names. */
void autoscaler_explain_node(void *state, const struct machine *machine, GString *why);
void autoscaler_explain_pod(void *state, const struct pod *pod, GString *why);
