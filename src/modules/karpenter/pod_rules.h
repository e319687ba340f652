/* What Karpenter asks of a node for the pods of one spec. */
#pragma once

#include "modules/karpenter/karpenter.h"

typedef LIST(struct topology_group *) group_list;

/* The rules that hold in one attempt to place a pod. At first its preferences are as good as requirements, and each
 * later stage gives up one. */
struct stage {
    requirement_set requirements;
    size_t required_count; /* This many of those are not just preferred. */
    group_list groups;
    bool tolerates_soft_taints;
    const struct options **by_pool; /* By a NodePool's number; see stage_options. */
};

struct pod_rules {
    const struct pod_spec *spec;
    LIST(struct stage) stages;                            /* Empty until pod_rules_prepare. */
    VEC(struct topology_group *) counted_in, repelled_by; /* The latter hold other pods' anti-affinity to it. */
    VEC(struct topology_group *) tallied_in;              /* Those of `counted_in` whose totals are ever read. */
    bool has_other_resources;                             /* It requests some that no instance type has. */
    bool is_evicted_by_drain;
    /* The budgets that cover it, as of this version of the cluster's list plus 1. */
    uint64_t budgets_version;
    const struct budget *budget;
    bool has_several_budgets;
    const bool *is_budget_exhausted;
};

struct pod_rules *pod_rules_of(struct karpenter *karpenter, const struct pod_spec *spec);
void pod_rules_prepare(struct karpenter *karpenter, struct pod_rules *rules);
void pod_rules_free(struct karpenter *karpenter);

static inline unsigned stage_taint_effects(const struct stage *stage)
{
    return stage->tolerates_soft_taints ? EFFECTS_DO_NOT_SCHEDULE : EFFECTS_ALL;
}

/* Returns the pool's machines that suit the pod by their taints and labels, or NULL if none does. */
const struct options *stage_options(struct karpenter *karpenter, const struct pod_rules *rules,
                                    const struct stage *stage, const struct node_pool *pool);

/* Returns why Karpenter leaves a pending pod alone, or NULL. */
const char *pod_why_ignored(const struct karpenter *karpenter, const struct pod *pod);

/* Returns when the pod's do-not-disrupt annotation ends. That is in the past if it has none. */
int64_t pod_protected_until_us(const struct pod_instance *instance);

/* Returns the first budget that covers such pods, or NULL. */
const struct budget *pod_rules_budget(struct karpenter *karpenter, struct pod_rules *rules);

static inline bool budget_never_allows(const struct budget *budget)
{
    return (budget->max_unavailable.present && !budget->max_unavailable.value) ||
           (budget->min_available.is_percent && budget->min_available.value == 100);
}

/* Whether a budget keeps the pod's node from being disrupted now. With `for_good`, whether one always would. */
bool pod_is_held_by_budget(struct karpenter *karpenter, const struct resident *resident, bool for_good);
