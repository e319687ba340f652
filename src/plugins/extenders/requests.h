/* The JSON bodies of the requests to an extender. */
#pragma once

#include "plugins/extenders/extender.h"
#include "sched/cycle.h"
#include "text/json_writer.h"

struct pod_uid {
    char text[40];
};
/* A made-up UID, by which an extender can name a victim. */
struct pod_uid pod_uid_of(const struct pod *pod);

/* For filter and prioritize: the cycle's pod and its feasible nodes. */
struct json *request_for_nodes(const struct extender *extender, const struct cycle *cycle, bool with_state);
struct json *request_for_preemption(const struct extender *extender, const struct cycle *cycle,
                                    const preemption_candidates *candidates);
struct json *request_for_binding(const struct pod *pod, const struct node *node);
