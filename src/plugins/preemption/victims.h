/* Finds the pods that would have to go from one node. */
#pragma once

#include "sched/cycle.h"

/* In the order in which they choose between nodes; less is better. */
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

/* In place of "pods of lower priority may go", with the last three for a plugin that keeps accounts of its own. */
struct victim_rules {
    void *context;
    bool (*may_take)(void *context, const struct pod *pod); /* Asked from the least important pod up. */
    void (*suppose)(void *context, const struct pod *pod, int sign);
    bool (*allows)(void *context, bool with_nominees); /* Whether the preemptor may come, as things are supposed. */
    void (*forget)(void *context);                     /* All that was supposed. */
};

/* Working memory. All zero is ready. */
struct victim_search {
    const struct victim_rules *rules; /* Or NULL. */
    VEC(struct placed_pod) takeable;
    pod_array victims;
    struct victim_cost victim_cost;
    struct filter_result refusal;
    VEC(bool) violating;
    VEC(int32_t) spent; /* By budget. */
    VEC(size_t) charged;
    VEC(struct covering_budgets *) by_spec;
};

enum victim_result {
    VICTIMS_FOUND,
    VICTIMS_WORSE, /* The node is a candidate without violations, and worse than `to_beat`. */
    VICTIMS_NONE_LOWER,
    VICTIMS_NOT_ALLOWED, /* By the rules. */
    VICTIMS_NOT_ENOUGH,  /* See `refusal`. */
};

/* `to_beat` may be NULL. */
enum victim_result victims_find(struct victim_search *search, struct cycle *cycle, const struct node *node,
                                const struct victim_cost *to_beat);
bool victim_has_budget(struct victim_search *search, struct cluster *cluster, const struct pod_spec *spec);
void victim_search_free(struct victim_search *search);
