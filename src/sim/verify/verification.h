/* Follows a recording, and checks for each real binding whether its node was among the best by podsim's pipeline. */
#pragma once

#include "sched/explanation.h"
#include "sim/verify/sampling.h"

struct disagreement {
    int64_t time_us; /* From the recording's start. */
    symbol node;
    struct explanation *explanation; /* It keeps only the chosen node and the best nodes. */
};

struct verification {
    size_t bindings;
    size_t decisions, agreed;           /* The bindings that could be judged, and those of them that agree. */
    size_t agreed_as_recorded;          /* The bindings that agree without any reordering. */
    size_t contested, contested_agreed; /* The decisions in which some node that fits would have been wrong. */
    size_t sampled, sampled_best; /* The scheduler scored only a sample; and its node was among the best of all. */
    enum node_order order;        /* From which it took the samples. */
    size_t other_schedulers, unknown_nodes; /* The bindings that could not be judged. */
    VEC(struct disagreement) disagreements;
};

/* The scenario must have a recording. */
void verify(const struct scenario *scenario, struct verification *verification);
void verification_free(struct verification *verification);
