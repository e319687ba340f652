/* A pod is *starved* if it failed, and can only succeed once some node has more free resources, or the nodes themselves
 * change. The backlog skips the retries of starved pods, and asks these questions about them. */
#pragma once

#include "sched/pipeline.h"

/* The plugins that would reject a starved pod on the present nodes, or 0 if it might no longer be starved. */
uint64_t starved_pod_rejectors(struct pipeline *pipeline, const struct pod *pod);

/* False if the node is known to reject the pod whatever pods are on it, for example because of a taint. */
bool starved_pod_may_use(const struct pipeline *pipeline, const struct pod *pod, const struct node *node);
