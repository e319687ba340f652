/* The kinds of pod against which GPU fragmentation is measured (Weng et al., USENIX ATC 2023). */
#pragma once

#include "model/node_affinity.h"

struct typical_pod {
    int64_t millicpu;
    int64_t cards, card_milli;            /* It wants so much of each of so many cards. */
    const struct node_affinity *affinity; /* NULL if any node will do. */
    double weight;                        /* They add up to 1. */
};
typedef LIST(struct typical_pod) typical_pods;
