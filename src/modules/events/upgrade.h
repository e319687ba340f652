/* Upgrades nodes a few at a time. It drains each node, and then restarts it or replaces it with a new one. */
#pragma once

#include "modules/events/action.h"

struct upgrade;

/* Borrows the plan and the list. The upgrade lasts as long as the world. */
struct upgrade *upgrade_start(struct world *world, const struct upgrade_plan *plan, machine_list machines);

/* Call this at the end of the run. It warns if the upgrade has not finished. */
void upgrade_finish(const struct upgrade *upgrade);
