/* Follows the changes that are made to a recorded pod after its creation: resizes, the removal of scheduling gates, and
 * new labels, annotations, tolerations, node selectors, images and deadlines. */
#pragma once

#include "readers/recordings/observations.h"

/* Returns a copy of what the patch does to those `parts` of a pod that scheduling reads, or NULL if that is nothing. */
struct doc *pod_patch_reduce(const struct catalog *catalog, struct arena *arena, const struct doc *patch,
                             unsigned parts);

/* What all the pods of a recording have in common. */
struct pod_changes {
    struct read_context *in;
    struct objects *objects;
    bool ignores_status;   /* The recording would never show that a kubelet has carried out a resize. */
    size_t failed_patches; /* How many could not be applied. */
};

/* What must be remembered about one pod. It starts as all zero. */
struct pod_state {
    const struct pod_spec *spec; /* The latest, even if it differs from the one before in nothing that matters. */
    int64_t version;             /* The highest resourceVersion so far. */
};

/* Gives the pod its spec if it has none, and otherwise adds an update to it if the observation shows a change. The
 * scheduler does not try a pod that has gates, so such a pod counts as created when it loses the last one, with the
 * spec that it has then. */
void pod_changes_note(struct pod_changes *changes, struct recorded_pod *pod, struct pod_state *state,
                      const struct pod_observation *observation);
