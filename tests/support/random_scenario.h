/* Small, crowded scenarios with failures, priorities and a backlog. */
#pragma once

#include "support/trial.h"

enum richness { CROWDED_CELL, RESOURCES_ONLY, EVERY_PLUGIN, WITH_CONTROLLERS, WITH_AUTOSCALERS, WITH_POLICIES };

/* The texts live in `arena`. */
struct trial_input random_scenario(struct arena *arena, uint32_t seed, enum richness richness);

/* Like random_scenario, but most nodes have devices and most pods claim some. */
struct trial_input random_scenario_with_devices(struct arena *arena, uint32_t seed, enum richness richness);

/* The same scenario under some architecture, with decision times. */
struct trial_input random_architecture(struct arena *arena, uint32_t seed, struct trial_input input);
