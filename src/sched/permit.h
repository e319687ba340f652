/* Pods that are assumed on a node, and wait for Permit plugins to let them be bound. Mirrors
 * pkg/scheduler/framework/runtime/waiting_pods_map.go. */
#pragma once

#include "sched/queued_pod.h"

struct assumed_pod {
    struct queued_pod *queued;
    struct node *node;
    struct node *was_nominated;
    /* The plugins that have yet to allow the pod, or the one that rejected it, as bits by slot. */
    uint64_t awaited;
    int64_t since_us, deadline_us;
    bool rejected;
};

struct waiting_pods {
    VEC(struct assumed_pod) waiting; /* Oldest first. */
    struct queue *queue;
};

/* Gives the plugin's approval, from any of its hooks. The scheduler acts on it before its next attempt. */
void permit_allow(struct assumed_pod *assumed, const struct plugin *plugin);

static inline void permit_reject(struct assumed_pod *assumed)
{
    assumed->rejected = true;
}

/* Moves a pending pod to the activeQ, as upstream's PodsToActivate does. A pod that was rejected after it had been
 * assumed serves its backoff first. */
void permit_activate(struct waiting_pods *waiting_pods, const struct pod *pod);

/* When the pod would be back in the activeQ if it were rejected now. */
int64_t permit_retry_us(const struct waiting_pods *waiting_pods, const struct pod *pod);
