/* A shortcut of the fast engine for preemption. It keeps arrays of what evicting pods could free on each node, and of
 * the least that doing so would cost. From those it rules out most nodes without running a what-if on them. */
#pragma once

#include "plugins/preemption/victims.h"

enum { BOUNDS_TABLES = 16 };

/* The bounds for preemptors of one priority. A node's entries are recomputed when it has changed. */
struct bounds_table {
    int32_t priority;
    VEC(struct bounds_block) blocks;
};

/* Start with all zeroes. */
struct preemption_bounds {
    struct bounds_table tables[BOUNDS_TABLES], *table;
    struct victim_search *search;
    size_t tables_made;
    uint64_t budgets_version; /* The tables hold for this version of the cluster's budgets. */
    struct resources need;
    bool bounds_victim_cost; /* The pod requests only CPU and memory, so the arrays can bound its cost. */
};

/* Prepares for the cycle's pod. Returns false if its filters do not allow this shortcut. */
bool preemption_bounds_begin(struct preemption_bounds *preemption_bounds, struct victim_search *search,
                             const struct cycle *cycle);

/* Two sets of nodes in a block of 64. A node that is in neither rejects the pod even without all lower-priority
 * pods. */
struct screened_nodes {
    uint64_t worse; /* Candidates without violations that cost more than `to_beat`, or lose a tie with it. */
    uint64_t open;  /* Nodes that need a what-if. */
};

/* Sorts the `asked` nodes of a block. `to_beat` is the cost of the best candidate so far, or NULL if there is none. */
struct screened_nodes preemption_bounds_screen(struct preemption_bounds *preemption_bounds, struct cycle *cycle,
                                               size_t block, uint64_t asked, const struct victim_cost *to_beat,
                                               uint64_t tie_breaker_to_beat);

void preemption_bounds_free(struct preemption_bounds *preemption_bounds);
