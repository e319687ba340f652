/* One pass of the descheduler, as its strategies see it. No pod leaves its node before the pass is over. */
#pragma once

#include "modules/budgets/budgets.h"
#include "modules/cluster_snapshot.h"
#include "modules/descheduler/settings.h"

struct descheduler {
    const struct descheduler_settings *rules;
    struct budgets *budgets;
    struct cluster_snapshot *snapshot; /* NULL until a strategy first asks where a pod fits. */
    struct timer timer;
};

struct pass {
    struct descheduler *descheduler;
    struct world *world;
    const struct strategy *strategy; /* The one that is running. */
    node_array nodes;                /* Those that are Ready and selected. */

    /* For the evictor. */
    struct map evictions, replicas;          /* Counts: by node and by namespace; by owner. */
    int64_t all_evictions, evicted, refused; /* The last two are this strategy's. */
    GString *first_evicted, *first_refusal;
    bool snapshot_is_fresh;
};

/* evictor.c. The pods on a node that the strategy is for and the evictor does not protect. The caller frees them. */
instance_array pass_evictable(struct pass *pass, const struct node *node);
bool pass_may_evict(struct pass *pass, const struct pod_instance *instance);

/* Whether the pod would fit on one of these nodes other than its own. */
bool pass_fits_elsewhere(struct pass *pass, const struct pod_instance *instance, const node_array *nodes);

/* False if nodeFit, a limit or a budget stands in the way. */
bool pass_evict(struct pass *pass, struct pod_instance *instance);

/* The lowest priority first, then by quality of service. */
void instances_sort_for_eviction(instance_array *instances);

int64_t instance_age_us(const struct world *world, const struct pod_instance *instance);

/* The strategies. */
void evict_the_old(struct pass *pass);
void evict_for_node_affinity(struct pass *pass);
void evict_for_taints(struct pass *pass);
void evict_for_anti_affinity(struct pass *pass);
void evict_duplicates(struct pass *pass);
void evict_by_utilization(struct pass *pass);
void evict_for_spread(struct pass *pass);
