/* Finds the pods that would have to go from one node. */
#pragma once

#include "sched/cycle.h"

/* In the order in which they choose between nodes; less is better. */
struct harm {
    int64_t violations, highest_priority, priority_sum, victims, negated_start_s;
};

int harm_compare(const struct harm *a, const struct harm *b);

/* Working memory. All zero is ready. */
struct victim_search {
    pod_array victims;
    struct harm harm;
    struct judgement refusal;
    VEC(bool) violating;
    VEC(int32_t) spent; /* By budget. */
    VEC(size_t) charged;
    VEC(struct covering_budgets *) by_spec;
    VEC(struct weighed_node) weighed; /* By node id. */
};

enum victim_result {
    VICTIMS_FOUND,
    VICTIMS_WORSE, /* The node is a candidate without violations, and worse than `to_beat`. */
    VICTIMS_NONE_LOWER,
    VICTIMS_NOT_ENOUGH, /* See `refusal`. */
};

/* `to_beat` may be NULL. */
enum victim_result victims_find(struct victim_search *search, struct cycle *cycle, const struct node *node,
                                const struct harm *to_beat);
void victim_search_free(struct victim_search *search);
