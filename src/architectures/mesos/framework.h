/* A Mesos framework, and the offers that it holds. */
#pragma once

#include "architectures/parts.h"

/* The state of the offers between one framework and one agent. */
struct offer_state {
    bool is_offered;
    struct resources offered, declined;
    int64_t declined_until_us;
    /* scheduling_changes when the declined offer was considered. Until that count rises, the same offer would be
     * declined again. */
    uint64_t changes_declined;
};

struct framework {
    struct worker *worker;
    VEC(struct offer_state) offer_states; /* Indexed by node id. */
    node_array agents;                    /* The agents on which it holds offers. */
    struct resources offered;
    /* How many offers it has had, and scheduling_changes when it last planned. */
    uint64_t offers, changes_planned;
    bool has_new_offers, is_hoarding, placed_nothing;
    int64_t hoard_until_us;
};

/* Plans the framework's jobs in order until the jobs or its offers run out, and submits the transaction. */
void framework_consider(struct scheduling *scheduling, struct framework *framework);
