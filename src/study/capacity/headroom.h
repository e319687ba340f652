/* `podsim capacity headroom`: the highest load at which the cluster meets the requirements. */
#pragma once

#include "study/capacity/planner.h"

/* Parses a rate such as 5%/month, and returns the growth factor for one month. Returns NaN if `flag` is NULL. */
double growth_rate_read(const struct doc *flag, struct error *err);

/* Finds and stores the answer. Sets `is_met` to whether today's load meets the requirements. Returns false if it was
 * stopped. */
bool headroom_run(struct planner *planner, double monthly_factor, bool *is_met);
