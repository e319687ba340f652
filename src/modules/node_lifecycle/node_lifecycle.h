/* What other modules may ask of the node lifecycle controller. */
#pragma once

#include "world/world.h"

/* Whether so many nodes have been down at once that the controller stopped evicting their pods. */
bool node_lifecycle_has_paused_evictions(const struct world *world);
