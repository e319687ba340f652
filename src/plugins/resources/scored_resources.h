/* The `resources` argument that the plugins which score by resources have in common. */
#pragma once

#include "sched/cycle.h"

struct scored_resource {
    int resource;
    int32_t weight;
};
typedef LIST(struct scored_resource) scored_resources;

/* Returns cpu and memory if the list is empty. Resources that kube-scheduler never scores are left out, with a
 * warning. */
scored_resources scored_resources_read(struct read_context *in, const struct doc *list, int32_t highest_weight);

/* A scalar resource counts only for pods that ask for it. */
static inline bool resource_counts_for(int resource, int64_t request)
{
    return request || resource <= RESOURCE_EPHEMERAL_STORAGE;
}
