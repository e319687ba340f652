/* Nodes that fail by chance. When each does depends on the seed and its name alone, so all variants meet the same
 * failures. */
#pragma once

#include "world/state.h"

/* All zero but the world is ready. */
struct failure_source {
    struct world *world;
    VEC(struct failing_node *) by_node; /* One for each rule. */
};

void failure_source_note(struct failure_source *source, const struct machine *machine);
