/* Something that was done to the number of nodes or of replicas. */
#pragma once

#include <stdint.h>

enum logged_event_kind {
    LOGGED_EVENT_SCALE_UP,
    LOGGED_EVENT_SCALE_DOWN,
    LOGGED_EVENT_INTERRUPTION,
    LOGGED_EVENT_DESCHEDULING,
    LOGGED_EVENT_REFUSAL, /* Of the descheduler's evictions, by a budget. */
    LOGGED_EVENT_REPLICAS,
    LOGGED_EVENT_OUTAGE
};

struct logged_event {
    enum logged_event_kind kind;
    const char *subject;   /* A pool, a workload or a strategy. */
    int64_t before, after; /* Its nodes, its replicas or its evictions. */
    const char *detail;    /* The node, or the pod or the metric that was the cause. */
    int64_t time_us;
};
