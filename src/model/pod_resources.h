/* The requests and limits that each container of a pod states. Admission looks at these, and the scheduler only at
 * their totals. */
#pragma once

#include "model/amounts.h"

enum { UNSTATED = -1 };

enum resource_side { SIDE_REQUESTS, SIDE_LIMITS, SIDE_COUNT };

enum container_role { CONTAINER_ORDINARY, CONTAINER_SIDECAR, CONTAINER_INIT };

struct container_resources {
    symbol name;
    enum container_role role;
    int index; /* Its index among the pod's ordinary containers, or among its init containers. */
    amount_list sides[SIDE_COUNT];
};

struct pod_resources {
    LIST(struct container_resources) containers; /* The init containers come first. */
    amount_list pod_level[SIDE_COUNT];
};

/* `body` is the `spec` of a pod's document. */
struct pod_resources pod_resources_read(struct read_context *in, const struct doc *body);

struct pod;

/* Returns what the container states, or UNSTATED. A trace's row or a rollout can change a pod's total, and the
 * containers then share the change in proportion. */
int64_t container_amount(const struct pod *pod, const struct container_resources *container, enum resource_side side,
                         int resource);

/* Returns the pod's total without its overhead, or UNSTATED if no part of the pod states the resource. */
int64_t pod_amount(const struct pod *pod, enum resource_side side, int resource);
