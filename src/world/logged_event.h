/* A row of the results' `events` table. It records a change to a number of nodes, replicas or pods. */
#pragma once

#include <stdint.h>

/* Each type is one const object, and its address identifies it. A module defines the types that only it logs. */
struct logged_event_type {
    const char *name; /* As the database spells it. */
};

/* Any node autoscaler logs these two. */
extern const struct logged_event_type logged_scale_up, logged_scale_down;

struct logged_event {
    const struct logged_event_type *type;
    const char *subject;   /* A pool, a workload or a descheduler strategy. */
    int64_t before, after; /* The subject's number of nodes, replicas or evictions. */
    const char *detail;    /* The node, or the pod or the metric that was the cause. */
    int64_t time_us;
};
