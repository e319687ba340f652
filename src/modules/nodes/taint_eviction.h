/* Deletes the pods that have tolerated a NoExecute taint for as long as they said they would. */
#pragma once

#include "world/state.h"

/* All zero but the world is ready. */
struct taint_eviction {
    struct world *world;
    VEC(struct tainted_node *) by_node;
    size_t node_count; /* With such taints. */
};

void taint_eviction_note_machine(struct taint_eviction *eviction, const struct machine *machine);
void taint_eviction_note_pod(struct taint_eviction *eviction, const struct pod_instance *instance);
void taint_eviction_free(struct taint_eviction *eviction);
