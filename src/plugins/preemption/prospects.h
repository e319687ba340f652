/* For the fast engine: what preempting could gain on each node, in arrays that spare most nodes a visit. */
#pragma once

#include "plugins/preemption/victims.h"

enum { PROSPECT_TABLES = 16 };

/* For preemptors of one priority, by position. An entry is made afresh when its node has changed. */
struct prospect_table {
    int32_t priority;
    VEC(struct prospect) prospects;
    VEC(struct cheapest_pods) cheapest;
};

/* All zero is ready. */
struct prospects {
    struct prospect_table tables[PROSPECT_TABLES], *table;
    size_t tables_made;
    struct room need;
    bool bounds_harm;
};

/* False if the cycle's filters allow no such shortcut. */
bool prospects_begin(struct prospects *prospects, const struct cycle *cycle);

enum outlook {
    OUTLOOK_NO_ROOM,
    OUTLOOK_WORSE, /* As VICTIMS_WORSE, or no better than `to_beat` and second in the draw. */
    OUTLOOK_OPEN,
};

/* `to_beat` may be NULL. */
enum outlook prospects_judge(struct prospects *prospects, const struct cycle *cycle, size_t position,
                             const struct harm *to_beat, uint64_t draw_to_beat);

void prospects_free(struct prospects *prospects);
