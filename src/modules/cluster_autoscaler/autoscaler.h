/* The cluster autoscaler's state, and the functions that its files share. */
#pragma once

#include "modules/budgets/budgets.h"
#include "modules/cluster_autoscaler/settings.h"
#include "modules/cluster_snapshot.h"
#include "modules/drains/drains.h"

/* A pending pod that may cause a scale-up. */
struct waiting_pod {
    struct pod_instance *instance;
    uint64_t submission;           /* If the instance's differs, the instance has been reused. */
    const struct machine *awaited; /* The node that was ordered for it, or NULL. */

    double size; /* For sorting: its CPU and memory, as shares of the template node. */
};

typedef VEC(struct waiting_pod *) waiting_pods;

/* What the autoscaler knows of one node. */
struct tracked_node {
    struct cluster_autoscaler *autoscaler;
    struct machine *machine;
    int64_t unneeded_since_us; /* TIME_NEVER while the node is needed. */
    int64_t recheck_us;        /* A node that was found unremovable is not simulated again until then. */
    uint64_t changes_seen;     /* The autoscaler's `changes` when the node was found unremovable. */
    bool awaits_recheck, is_empty;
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
    struct map never_fits; /* The pairs of a class of pods and a template node that can never fit. */
    int64_t no_scale_down_until_us, last_removal_us, last_join_us;
    uint64_t changes; /* Counts the changes to pods and nodes. */

    struct loop_guard scale_downs; /* Counts the scale-downs that have begun since the last scale-up. */
    struct loop_guard reversals;   /* Counts the scale-downs that failed, or that a scale-up undid. */
};

/* Makes sure that the first scan at or after this time is not skipped. */
void autoscaler_wake(struct cluster_autoscaler *autoscaler, int64_t time_us);
/* Returns the snapshot. The first call in each scan brings it up to date. */
struct cluster_snapshot *autoscaler_snapshot(struct cluster_autoscaler *autoscaler);

/* A pod that an option would schedule, with the index of its new node in that option. */
struct helped_pod {
    struct waiting_pod *pod;
    size_t node;
};

/* One way to scale up: some new nodes of one pool. Upstream calls this expander.Option. */
struct scale_option {
    const struct pool *pool;
    VEC(const struct node_spec *) node_templates; /* The template of each new node. */
    VEC(struct helped_pod) pods;
};

/* expanders.c: returns the best of the options, or NULL if there are none. */
const struct scale_option *expanders_choose(const struct cluster_autoscaler *autoscaler,
                                            const struct scale_option *options, size_t count);
/* scale_up.c: returns whether it ordered nodes. The waiting pods that fit somewhere stay in the snapshot, so that
 * scale_down sees them. */
bool scale_up(struct cluster_autoscaler *autoscaler);
/* scale_down.c */
void scale_down(struct cluster_autoscaler *autoscaler);
/* node_removal.c: starts to remove the node. `drains` is set if it has pods that must move. */
void removal_begin(struct tracked_node *tracked, bool drains);
/* Resets what the autoscaler knows of the node, and cancels its removal. */
void removal_forget(struct tracked_node *tracked);
