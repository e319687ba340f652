/* The inside of the cluster autoscaler, shared by the files that make it up. */
#pragma once

#include "modules/budgets/budgets.h"
#include "modules/cluster_autoscaler/settings.h"
#include "modules/cluster_snapshot.h"
#include "modules/drains/drains.h"

struct waiting_pod {
    struct pod_instance *instance;
    uint64_t submission;
    const struct machine *awaited; /* The node that was ordered for it, or NULL. */

    double size;
};

typedef VEC(struct waiting_pod *) waiting_pods;

/* What the autoscaler knows of one node. */
struct node_file {
    struct cluster_autoscaler *autoscaler;
    struct machine *machine;
    int64_t unneeded_since_us; /* TIME_NEVER while it is needed. */
    int64_t recheck_us;
    uint64_t changes_seen; /* As of the look that set that. */
    bool awaits_recheck, is_empty;
    enum { STAYING, LEAVING_EMPTY, LEAVING_DRAINED } removal;
    struct timer step, deadline;
    struct node *stand_in; /* In the sandbox, while it boots. */
};

struct cluster_autoscaler {
    struct world *world;
    const struct autoscaler_settings *rules;
    struct budgets *budgets;
    struct drains *drains;
    struct cluster_snapshot *snapshot;
    bool snapshot_is_current; /* In this loop. */
    struct timer loop;
    int64_t loop_us, last_loop_us;

    VEC(struct waiting_pod) waiting; /* Some may be placed or gone by now. */
    VEC(struct node_file *) files;   /* By node id. */
    VEC(struct node_file *) booting, leaving;
    struct map misfits; /* Classes of pod that no node of a pool could ever take. */
    int64_t no_scale_down_until_us, last_removal_us, last_join_us;
    uint64_t changes; /* Counts the world's. */

    struct loop_guard scale_downs; /* Counts those that have begun since the last scale-up. */
    struct loop_guard reversals;   /* Counts the scale-downs that failed, or that a scale-up undid. */
};

/* Asks for a loop at the first scan from this time on. */
void autoscaler_wake(struct cluster_autoscaler *autoscaler, int64_t time_us);
struct cluster_snapshot *autoscaler_snapshot(struct cluster_autoscaler *autoscaler);

struct helped_pod {
    struct waiting_pod *pod;
    size_t node;
};

/* One way to grow: some nodes of one pool. */
struct scale_option {
    const struct pool *pool;
    VEC(const struct node_spec *) patterns; /* One for each node. */
    VEC(struct helped_pod) pods;
};

/* expanders.c. NULL if there are none. */
const struct scale_option *expanders_choose(const struct cluster_autoscaler *autoscaler,
                                            const struct scale_option *options, size_t count);
/* scale_up.c. Returns whether it ordered nodes. It leaves in the sandbox the waiting pods that have a place. */
bool scale_up(struct cluster_autoscaler *autoscaler);
/* scale_down.c */
void scale_down(struct cluster_autoscaler *autoscaler);
/* node_removal.c */
void removal_begin(struct node_file *file, bool drains);
void removal_forget(struct node_file *file);
