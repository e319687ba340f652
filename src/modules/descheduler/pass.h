/* One pass of the descheduler, as its strategies see it. An evicted pod stays on its node until the pass is over. */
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
    const struct strategy *strategy; /* The strategy that is running. */
    node_array nodes;                /* The nodes that are Ready and match the policy's nodeSelector. */

    /* The rest is for evictor.c. */
    struct map evictions, replicas;          /* Counts of evictions by node and by namespace, and of pods by owner. */
    int64_t all_evictions, evicted, refused; /* The last two count only for the running strategy. */
    GString *first_evicted, *first_refusal;
    bool snapshot_is_fresh;
};

/* Returns the node's pods for which pass_may_evict holds. The caller frees the array. */
instance_array pass_evictable(struct pass *pass, const struct node *node);
/* Whether the pod is running, the strategy selects it, and the DefaultEvictor does not protect it. */
bool pass_may_evict(struct pass *pass, const struct pod_instance *instance);

/* Whether the pod would fit on one of these nodes other than its own. */
bool pass_fits_elsewhere(struct pass *pass, const struct pod_instance *instance, const node_array *nodes);

/* Evicts the pod. Returns false if nodeFit, a limit of the policy or a PodDisruptionBudget prevents that. */
bool pass_evict(struct pass *pass, struct pod_instance *instance);

/* Puts the lowest priority first, and within a priority the lowest QoS class. */
void instances_sort_for_eviction(instance_array *instances);

int64_t instance_age_us(const struct world *world, const struct pod_instance *instance);

/* The strategies. */
void evict_for_pod_life_time(struct pass *pass);
void evict_for_node_affinity(struct pass *pass);
void evict_for_taints(struct pass *pass);
void evict_for_anti_affinity(struct pass *pass);
void evict_duplicates(struct pass *pass);
void evict_by_utilization(struct pass *pass);
void evict_for_spread(struct pass *pass);
