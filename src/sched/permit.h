/* Pods that are assumed on a node and wait for Permit plugins to let them be bound. */
#pragma once

#include "sched/applicant.h"

struct assumed_pod {
    struct applicant *applicant;
    struct node *node;
    struct node *was_nominated;
    uint64_t awaited; /* Bits by the profile's plugin slots. */
    int64_t deadline_us;
    bool rejected;
};

struct permit_desk {
    VEC(struct assumed_pod) waiting; /* Oldest first. */
};

/* For a Permit plugin, from any hook. The scheduler acts on it before its next attempt. */
void permit_allow(struct assumed_pod *assumed, const struct plugin *plugin);

static inline void permit_reject(struct assumed_pod *assumed)
{
    assumed->rejected = true;
}
