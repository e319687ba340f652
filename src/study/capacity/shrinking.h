/* Sizes all the pools of a cluster as it is, without trading nodes of one pool for nodes of another. */
#pragma once

#include "study/capacity/planner.h"

/* Returns a trial that is enough, and in which no pool can do with fewer nodes. If there is none, it returns the trial
 * at which more nodes stopped helping. */
const struct trial *shrinking_search(struct planner *planner, double load);
