/* Follows a recording, and asks at each real binding whether the node was among the pipeline's best. */
#pragma once

#include "sched/explanation.h"
#include "world/scenario.h"

struct disagreement {
    int64_t time_us; /* From the recording's start. */
    symbol node;
    struct explanation *explanation; /* Of the nodes, it keeps only that one and the best. */
};

struct verification {
    size_t bindings;
    size_t decisions, agreed;           /* Of the bindings, those that could be judged. */
    size_t agreed_as_recorded;          /* Without allowing for the order. */
    size_t contested, contested_agreed; /* Of the decisions, those in which not all nodes that fit would have done. */
    /* Bindings that are not judged: */
    size_t sampled, sampled_best;
    size_t other_schedulers, unknown_nodes;
    VEC(struct disagreement) disagreements;
};

/* The scenario must have a recording. */
void verify(const struct scenario *scenario, struct verification *verification);
void verification_free(struct verification *verification);
