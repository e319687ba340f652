/* A Kubernetes object that is applied to a running world, or deleted from it. */
#pragma once

#include "model/catalog.h"

/* The scenario is immutable during a run, so the object must have been read when the scenario was loaded, and must
 * last as long as the world. The type of `value` follows from the kind:
 *
 *   Node                                   struct node_spec
 *   Pod                                    struct listed_pod
 *   ResourceQuota                          struct resource_quota
 *   PodDisruptionBudget                    struct budget
 *   HorizontalPodAutoscaler                struct pod_autoscaler
 *   Deployment and the other workloads     struct controller_spec
 *
 * A module chooses the type for a kind of its own. */
struct object {
    const char *kind;
    const void *value;
};

static inline bool object_is(const struct object *object, const char *kind)
{
    return strcmp(object->kind, kind) == 0;
}
