/* `podsim capacity size`: the fewest nodes of one pool, or the cheapest mix of several, that meet the requirements. */
#pragma once

#include "study/capacity/planner.h"

/* Chooses the pools to size, and turns off their autoscaling. These are the pools in the list `names` or, if it is
 * NULL, those that the scenario declares or its only pool. */
bool sizing_prepare(struct planner *planner, const struct doc *names);

/* Finds and stores the answer for each factor in the list `loads`, or for today's load if it is NULL. `budget`
 * limits the trials of each search for a mix. Returns false if it was stopped. */
bool sizing_run(struct planner *planner, const struct doc *loads, size_t budget, bool *is_found);
