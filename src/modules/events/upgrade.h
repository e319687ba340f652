/* Upgrades nodes a few at a time. It drains each node, and then restarts it or replaces it with a new one. */
#pragma once

#include "modules/events/action.h"

struct upgrade;

/* Borrows the plan and the list. The upgrade lasts as long as the world. */
struct upgrade *upgrade_start(struct world *world, const struct upgrade_plan *plan, machine_list machines);

/* Call this at the end of the run. It warns if the upgrade has not finished, and names every budget that refuses
 * an eviction from the nodes that are left. */
void upgrade_finish(const struct upgrade *upgrade);

/* Returns how long the upgrade took, or TIME_NEVER if it has not finished. */
int64_t upgrade_duration_us(const struct upgrade *upgrade);
