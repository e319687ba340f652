/* Spread constraints and pod affinity, as Karpenter applies them. A group counts the pods that one rule is about. */
#pragma once

#include "modules/karpenter/pod_rules.h"

/* An inverse group counts the pods that have a required anti-affinity, and keeps away those that it selects. */
enum group_type { GROUP_SPREAD, GROUP_AFFINITY, GROUP_ANTI_AFFINITY, GROUP_INVERSE };

struct domain {
    symbol value;
    int32_t pods;
    bool is_offered; /* Some pool can launch a node in it. */
};

struct topology_group {
    enum group_type type;
    symbol key;
    bool is_by_node;
    bool skips_nodes; /* Its spread constraint leaves out the nodes that its pods cannot run on. */
    const struct pod_term *term;
    const struct spread_constraint *constraint;
    const struct pod_rules *owner;       /* For a spread constraint: a pod that has it. */
    VEC(struct domain) domains;          /* Empty if it is by node. Those counts are made when they are needed. */
    const struct pod_rules *only_member; /* If it counts the pods of just one spec. */
    bool has_members;
    bool omits_candidate; /* During a plan: the candidate's pods have been taken out of its counts. */
    int32_t pods;         /* By node, it is kept only for an affinity. */
};

/* Whether anything reads the group's totals. */
static inline bool group_is_tallied(const struct topology_group *group)
{
    return !group->is_by_node || group->type == GROUP_AFFINITY;
}

struct topology_group *topology_group_of_term(struct karpenter *karpenter, const struct pod_term *term,
                                              enum group_type type);
struct topology_group *topology_group_of_spread(struct karpenter *karpenter, const struct pod_rules *owner,
                                                const struct spread_constraint *constraint);
/* Adds new rules to the list of all, and links them with the groups. */
void topology_add_rules(struct karpenter *karpenter, struct pod_rules *rules);
void topology_note_pools(struct karpenter *karpenter);
void topology_free(struct karpenter *karpenter);

/* Counts a pod on the node in each of its groups, or takes it out. */
void topology_count(const struct tracked_node *node, const struct pod_rules *rules, bool is_terminating, int sign);
/* The same for one group, which counts the pod. */
void group_count(struct topology_group *group, const struct tracked_node *node, bool is_terminating, int sign);
/* Returns the group's domain of this value, which it adds if it is new. */
struct domain *group_domain(struct topology_group *group, symbol value);

/* Whether the group counts the pods that have these rules. */
bool group_counts(const struct topology_group *group, const struct pod_rules *rules);
/* Whether the group counts the pods on a node with these labels and taints. */
bool group_covers(const struct topology_group *group, const struct node_spec *node, taint_list taints);

/* A pod at one stage, which is about to be placed. */
struct attempt {
    struct karpenter *karpenter;
    const struct pod *pod;
    const struct pod_rules *rules;
    const struct stage *stage;
};

/* Returns one of the groups that the attempt must satisfy, or NULL after the last. The pod's own come first, and then
 * those of the pods that keep it away. */
static inline struct topology_group *group_numbered(const struct attempt *attempt, size_t number)
{
    size_t own = attempt->stage->groups.count;
    return number < own                                       ? attempt->stage->groups.items[number]
           : number - own < attempt->rules->repelled_by.count ? attempt->rules->repelled_by.items[number - own]
                                                              : NULL;
}

/* Whether a group that is by node allows the pod on a node that has `count` of its pods. */
bool group_allows_count(const struct topology_group *group, const struct attempt *attempt, int32_t count);
/* For any other group: whether it allows the pod in this domain. */
bool group_allows_domain(struct topology_group *group, const struct attempt *attempt, symbol value);
/* Narrows a claim's options to the domains that the group allows, and returns whether any is left. */
bool group_narrow(struct topology_group *group, const struct attempt *attempt, const struct option_space *space,
                  struct options *options);
