/* `capacity size`: the fewest nodes of a pool, or the cheapest mix of several, that meet the requirements. */
#pragma once

#include "study/capacity/planner.h"

/* Picks the pools that the list names or, without one, the obvious ones, and takes them from the autoscaler. */
bool sizing_prepare(struct planner *planner, const struct doc *names);
/* `loads` is a list of factors, or NULL. `budget` is the most probes for a mix. Returns false if it was stopped. */
bool sizing_run(struct planner *planner, const struct doc *loads, size_t budget, bool *is_found);
