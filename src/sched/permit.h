/* Pods that are assumed on a node and wait for Permit plugins to let them be bound. */
#pragma once

#include "sched/queued_pod.h"

struct assumed_pod {
    struct queued_pod *queued;
    struct node *node;
    struct node *was_nominated;
    uint64_t awaited; /* Bits by the profile's plugin slots. */
    int64_t since_us, deadline_us;
    bool rejected;
};

struct waiting_pods {
    VEC(struct assumed_pod) waiting; /* Oldest first. */
    struct queue *queue;
};

/* For a Permit plugin, from any hook. The scheduler acts on it before its next attempt. */
void permit_allow(struct assumed_pod *assumed, const struct plugin *plugin);

static inline void permit_reject(struct assumed_pod *assumed)
{
    assumed->rejected = true;
}

/* Moves a waiting pod to the active queue, unless it has a backoff to serve. */
void permit_activate(struct waiting_pods *waiting_pods, const struct pod *pod);

/* When the pod would be back in the active queue, if it were turned away now. */
int64_t permit_retry_us(const struct waiting_pods *waiting_pods, const struct pod *pod);
