/* A shortcut of the fast engine. In a well-packed cluster nearly every try at consolidation fails for lack of room, and
 * sums of CPU and memory show that without a plan. */
#pragma once

#include "modules/karpenter/plan.h"

/* What the initialized nodes have free, leaving out any node whose room is too small for every pod. */
struct spare_room {
    VEC(struct size) gaps; /* In falling order of CPU. */
    struct size total;
};

/* It holds until a node or a pod changes. */
struct spare_room spare_room_find(const struct karpenter *karpenter);
void spare_room_free(struct spare_room *room);

/* Returns false only if the candidates' pods cannot fit on the other nodes and on one machine that costs less. */
bool spare_room_may_pay(const struct spare_room *room, struct tracked_node *const *nodes, size_t count);
