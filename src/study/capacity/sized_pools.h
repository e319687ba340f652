/* Decides which pools `podsim capacity size` sizes. */
#pragma once

#include "study/capacity/planner.h"
#include "study/capacity/type_candidates.h"

/* Gives the planner its pools, and turns off their autoscaling in its settings. These are the pools in the list `names`
 * or, if it is NULL, those that the scenario declares, or else all. A scenario without any gets one of the offered
 * types. Returns whether the search is for the cheapest mix of several pools. */
bool sized_pools_choose(struct planner *planner, const struct doc *names, const struct type_offer *offer);
