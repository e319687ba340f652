/* Takes nodes a few at a time, and drains and restarts each, or replaces it with a new one. */
#pragma once

#include "modules/events/action.h"

struct upgrade;

/* Borrows the plan and the list. The upgrade lasts as long as the world. */
struct upgrade *upgrade_start(struct world *world, const struct upgrade_plan *plan, machine_list machines);

/* Warns if it is not over. */
void upgrade_finish(const struct upgrade *upgrade);
