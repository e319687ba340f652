/* Spot nodes, which are taken away by chance. Each is drained during its notice, and its pool then orders another. */
#pragma once

#include "world/state.h"

/* All zero but the world is ready. */
struct spot_market {
    struct world *world;
    VEC(struct spot_node *) by_node;
};

void spot_market_note(struct spot_market *market, const struct machine *machine);
