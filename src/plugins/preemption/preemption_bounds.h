/* For the fast engine: what preempting could gain on each node, in arrays that spare most nodes a visit. */
#pragma once

#include "plugins/preemption/victims.h"

enum { BOUNDS_TABLES = 16 };

/* For preemptors of one priority. A node's entries are made afresh when it has changed. */
struct bounds_table {
    int32_t priority;
    VEC(struct bounds_block) blocks;
};

/* All zero is ready. */
struct preemption_bounds {
    struct bounds_table tables[BOUNDS_TABLES], *table;
    struct victim_search *search;
    size_t tables_made;
    struct resources need;
    bool bounds_victim_cost;
};

/* False if the cycle's filters allow no such shortcut. */
bool preemption_bounds_begin(struct preemption_bounds *preemption_bounds, struct victim_search *search,
                             const struct cycle *cycle);

/* Of the nodes in a block of 64. The rest refuse the pod even without all the lower pods. */
struct outlook {
    uint64_t worse; /* As VICTIMS_WORSE; or no better than `to_beat`, and second in the draw. */
    uint64_t open;
};

/* `to_beat` may be NULL. */
struct outlook preemption_bounds_judge(struct preemption_bounds *preemption_bounds, struct cycle *cycle, size_t block,
                                       uint64_t asked, const struct victim_cost *to_beat, uint64_t draw_to_beat);

void preemption_bounds_free(struct preemption_bounds *preemption_bounds);
