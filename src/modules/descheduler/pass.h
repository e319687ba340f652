/* One pass of the descheduler, as its strategies see it. An evicted pod stays on its node until the pass is over. */
#pragma once

#include "modules/budgets/budgets.h"
#include "modules/descheduler/settings.h"

struct descheduler {
    const struct descheduler_settings *rules;
    struct budgets *budgets;
    struct timer timer;
};

/* What the descheduler sees of a node, where that differs from what the scheduler sees. */
struct seen_node {
    taint_list taints;  /* A cordoned node always has the taint for that. */
    int64_t *requested; /* By resource. NULL until pass_requested is first asked. */
};

struct pass {
    struct descheduler *descheduler;
    struct world *world;
    uint64_t random_bits;            /* They differ from pass to pass. */
    node_array ready_nodes;          /* In a random order. */
    node_array nodes;                /* Those of them that match the policy's nodeSelector. */
    struct seen_node *seen;          /* By node id. */
    const struct strategy *strategy; /* The strategy that is running. */
    node_array fit_nodes;            /* The ready nodes that match its DefaultEvictor's nodeSelector. */
    struct arena arena;

    /* The rest is for evictor.c. */
    struct map evictions, replicas;          /* Counts of evictions by node and by namespace, and of pods by owner. */
    int64_t all_evictions, evicted, refused; /* The last two count only for the running strategy. */
    GString *first_evicted, *first_refusal;
};

/* pass.c: what a pass sees, and in which order. */
struct pass pass_begin(struct descheduler *descheduler, struct world *world);
void pass_begin_strategy(struct pass *pass, const struct strategy *strategy);
void pass_end(struct pass *pass);
/* Upstream lists pods in the order of a Go map, which is random and new in each pass. */
void pass_shuffle(struct pass *pass, instance_array *instances);
/* Shuffles the pods and then sorts them, so that ties are left to chance. `compare` gets the pass as its context. */
void pass_sort(struct pass *pass, instance_array *instances, GCompareDataFunc compare);
/* Puts the lowest priority first, then the lowest QoS class, and then the pods without prefer-no-eviction. */
void pass_sort_by_priority(struct pass *pass, instance_array *instances);
/* Returns the time since the pod was created. */
int64_t instance_age_us(const struct world *world, const struct pod_instance *instance);
/* Returns the time since the pod's node took it. */
int64_t instance_time_on_node_us(const struct world *world, const struct pod_instance *instance);

/* evictor.c: whether the pod matches the strategy's `namespaces` and `labelSelector`. */
bool strategy_selects(const struct strategy *strategy, const struct pod_spec *spec);
/* Whether the pod is running, the strategy selects it, and the DefaultEvictor does not protect it. */
bool pass_may_evict(struct pass *pass, const struct pod_instance *instance);
/* Returns the node's pods for which pass_may_evict holds. The caller frees the array. */
instance_array pass_evictable(struct pass *pass, const struct node *node);
/* Whether the DefaultEvictor's nodeFit is off, or finds another node for the pod. */
bool pass_node_fit_allows(struct pass *pass, const struct pod_instance *instance);
/* Evicts the pod. Returns false if nodeFit, a limit of the policy or a PodDisruptionBudget prevents that. */
bool pass_evict(struct pass *pass, struct pod_instance *instance);
/* Tries to evict each pod in turn, and frees the array. */
void pass_evict_all(struct pass *pass, instance_array *instances);

/* node_fit.c: returns the pod's request as the descheduler adds it up, which can be less than the scheduler's sum. */
int64_t descheduler_request(const struct pod *pod, int resource);
/* Returns the sums of descheduler_request over the node's pods, by resource. */
const int64_t *pass_requested(struct pass *pass, const struct node *node);
/* Whether the pod fits the node, which may be its own. */
bool pass_fits(struct pass *pass, const struct pod_instance *instance, const struct node *node);
/* Whether the pod fits one of these nodes other than its own. */
bool pass_fits_elsewhere(struct pass *pass, const struct pod_instance *instance, const node_array *nodes);
/* Whether a term of the pod's anti-affinity matches the other pod. The descheduler ignores a namespaceSelector. */
bool anti_affinity_matches(const struct pod_term *term, const struct pod *pod, const struct pod *other);

/* The strategies. */
void evict_for_pod_life_time(struct pass *pass);
void evict_for_node_affinity(struct pass *pass);
void evict_for_taints(struct pass *pass);
void evict_for_anti_affinity(struct pass *pass);
void evict_duplicates(struct pass *pass);
void evict_by_utilization(struct pass *pass);
void evict_for_spread(struct pass *pass);
