/* Finds the pods that a custom resource asks for beyond those that the dump has. */
#pragma once

#include "readers/dumps/found_workloads.h"

/* A custom resource that already has pods or workloads in the files. */
struct started_resource {
    const struct doc *object;
    const struct doc *selector; /* Finds all its pods. May be NULL. */
    bool has_finished_pods;
};

/* `all` lists the objects that the resource would make if it had no pods. This cuts the list down to workloads for the
 * pods that it lacks. Where the files have the workload that those pods belong in, it raises that one's replicas
 * instead. */
void missing_replicas_keep(struct read_context *in, struct arena *arena, struct found_workloads *found,
                           const struct objects *objects, const struct started_resource *resource, struct doc *all);

/* Whether the pod is in the namespace, has a controller, and matches the selector. */
bool selects_owned_pod(struct read_context *in, const struct listed_pod *pod, symbol namespace,
                       const struct selector *selector);
