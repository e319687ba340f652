/* The kinds of pod against which GPU fragmentation is measured (Weng et al., USENIX ATC 2023). */
#pragma once

#include "model/node_affinity.h"

struct typical_pod {
    int64_t millicpu;
    int64_t cards, card_milli;            /* It wants `card_milli` thousandths of each of `cards` GPUs. */
    const struct node_affinity *affinity; /* NULL if any node will do. */
    double weight;                        /* The weights of all typical pods add up to 1. */
};
typedef LIST(struct typical_pod) typical_pods;
