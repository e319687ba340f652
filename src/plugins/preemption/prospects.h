/* For the fast engine: what preempting could gain on each node, in arrays that spare most nodes a visit. */
#pragma once

#include "plugins/preemption/victims.h"

enum { PROSPECT_TABLES = 16 };

/* For preemptors of one priority. A node's entries are made afresh when it has changed. */
struct prospect_table {
    int32_t priority;
    VEC(struct prospect_block) blocks;
};

/* All zero is ready. */
struct prospects {
    struct prospect_table tables[PROSPECT_TABLES], *table;
    struct victim_search *search;
    size_t tables_made;
    struct room need;
    bool bounds_harm;
};

/* False if the cycle's filters allow no such shortcut. */
bool prospects_begin(struct prospects *prospects, struct victim_search *search, const struct cycle *cycle);

/* Of the nodes in a block of 64. The rest refuse the pod even without all the lower pods. */
struct outlook {
    uint64_t worse; /* As VICTIMS_WORSE; or no better than `to_beat`, and second in the draw. */
    uint64_t open;
};

/* `to_beat` may be NULL. */
struct outlook prospects_judge(struct prospects *prospects, struct cycle *cycle, size_t block, uint64_t asked,
                               const struct harm *to_beat, uint64_t draw_to_beat);

void prospects_free(struct prospects *prospects);
