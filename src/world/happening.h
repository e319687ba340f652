/* Something that was done to the number of nodes or of replicas. */
#pragma once

#include <stdint.h>

enum happening_kind {
    HAPPENING_SCALE_UP,
    HAPPENING_SCALE_DOWN,
    HAPPENING_INTERRUPTION,
    HAPPENING_DESCHEDULING,
    HAPPENING_REFUSAL, /* Of the descheduler's evictions, by a budget. */
    HAPPENING_REPLICAS,
    HAPPENING_OUTAGE
};

struct happening {
    enum happening_kind kind;
    const char *subject;   /* A pool, a workload or a strategy. */
    int64_t before, after; /* Its nodes, its replicas or its evictions. */
    const char *detail;    /* The node, or the pod or the metric that was the cause. */
    int64_t time_us;
};
