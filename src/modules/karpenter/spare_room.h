/* A shortcut of the fast engine. In a well-packed cluster nearly every try at consolidation fails for lack of room, and
 * sums of CPU and memory show that without a plan. */
#pragma once

#include "modules/karpenter/plan.h"

typedef VEC(struct size) sizes;

/* What some nodes have free, leaving out any node whose room is too small for every pod. */
struct gaps {
    sizes each; /* In falling order of CPU. */
    struct size total;
};

struct spare_room {
    struct karpenter *karpenter;
    struct gaps initialized, all;
    sizes leaving;       /* The pods of the nodes that are leaving already, in falling order of CPU. */
    struct size claimed; /* What those request. */
};

/* It holds until a node or a pod changes. */
struct spare_room spare_room_find(struct karpenter *karpenter);
void spare_room_free(struct spare_room *room);

/* Returns false only if the pods that must move cannot fit on the other nodes and on one machine that costs less than
 * the candidates. */
bool spare_room_may_pay(const struct spare_room *room, struct tracked_node *const *nodes, size_t count);
