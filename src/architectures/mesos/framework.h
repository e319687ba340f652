/* A Mesos framework, and the offers that it holds. */
#pragma once

#include "architectures/parts.h"

/* Between one framework and one agent. */
struct dealing {
    bool is_offered;
    struct resources offered, declined;
    int64_t declined_until_us;
    uint64_t changes_declined; /* Until there are more, the same offer would be declined again. */
};

struct framework {
    struct worker *worker;
    VEC(struct dealing) dealings; /* By node id. */
    node_array agents;            /* Of which it holds offers. */
    struct resources offered;
    uint64_t offers, changes_planned;
    bool has_new_offers, is_hoarding, was_fruitless;
    int64_t hoard_until_us;
};

/* Works through the framework's jobs until they or its offers run out, and seals the turn. */
void framework_consider(struct scheduling *scheduling, struct framework *framework);
