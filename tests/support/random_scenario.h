/* Small, crowded scenarios with failures, priorities and a backlog. */
#pragma once

#include "support/trial.h"

enum richness { CROWDED_CELL, RESOURCES_ONLY, EVERY_PLUGIN, WITH_CONTROLLERS, WITH_AUTOSCALERS, WITH_POLICIES };

/* The texts live in `arena`. */
struct trial_input random_scenario(struct arena *arena, uint32_t seed, enum richness richness);

/* The same scenario under some architecture, with decision times. */
struct trial_input random_architecture(struct arena *arena, uint32_t seed, struct trial_input input);
