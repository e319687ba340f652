/* Finds the pods that would have to be evicted from one node for a pod to fit. */
#pragma once

#include "sched/cycle.h"

/* The criteria of upstream's pickOneNodeForPreemption, in the order in which they apply. Lower is better. */
struct victim_cost {
    int64_t violations, highest_priority, priority_sum, victims, negated_start_s;
};

static inline int victim_cost_compare(const struct victim_cost *a, const struct victim_cost *b)
{
    return a->violations != b->violations               ? COMPARE(a->violations, b->violations)
           : a->highest_priority != b->highest_priority ? COMPARE(a->highest_priority, b->highest_priority)
           : a->priority_sum != b->priority_sum         ? COMPARE(a->priority_sum, b->priority_sum)
           : a->victims != b->victims                   ? COMPARE(a->victims, b->victims)
                                                        : COMPARE(a->negated_start_s, b->negated_start_s);
}

void victim_cost_add_victim(struct victim_cost *victim_cost, int32_t priority, int64_t start_s);
struct victim_cost victim_cost_of(const pod_array *victims, int64_t violations);

/* Replaces the default rule, under which any pod of lower priority may be a victim. The last three hooks are optional,
 * and are for a plugin that keeps accounts of its own. */
struct victim_rules {
    void *context;
    /* Is asked about each pod, from the least important up. */
    bool (*may_evict)(void *context, const struct pod *pod);
    /* The what-if has added or removed a pod. */
    void (*add_remove_pod)(void *context, const struct pod *pod, int sign);
    /* Whether the accounts allow the preemptor in the what-if. */
    bool (*allows)(void *context, bool with_nominees);
    void (*forget)(void *context); /* Undoes all that the what-if did to the accounts. */
};

/* The working memory of a search, and its results. Start with all zeroes. */
struct victim_search {
    const struct victim_rules *rules; /* NULL for the default rule. */
    VEC(struct placed_pod) evictable;
    pod_array victims;
    struct victim_cost victim_cost;
    struct filter_result refusal;
    VEC(bool) violating;
    VEC(int32_t) spent; /* By budget. */
    VEC(size_t) charged;
    VEC(struct covering_budgets *) by_spec;
    uint64_t budgets_version; /* `by_spec` holds for this version of the cluster's budgets. */
};

enum victim_result {
    VICTIMS_FOUND,
    VICTIMS_WORSE, /* The node is a candidate without violations, and worse than `to_beat`. */
    VICTIMS_NONE_LOWER,
    VICTIMS_NOT_ALLOWED, /* The rules do not allow the preemptor even without all possible victims. */
    VICTIMS_NOT_ENOUGH,  /* A filter still rejects the node, and `refusal` says which. */
};

/* With VICTIMS_FOUND, the search's `victims` and `victim_cost` are the result. If `to_beat` is not NULL, the search
 * stops as soon as its cost is higher than that. */
enum victim_result victims_find(struct victim_search *search, struct cycle *cycle, const struct node *node,
                                const struct victim_cost *to_beat);

/* Whether any PodDisruptionBudget covers pods of this spec. */
bool victim_has_budget(struct victim_search *search, struct cluster *cluster, const struct pod_spec *spec);
void victim_search_free(struct victim_search *search);
