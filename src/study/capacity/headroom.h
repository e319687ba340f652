/* `capacity headroom`: the most load at which the cluster meets the requirements. */
#pragma once

#include "study/capacity/planner.h"

/* Reads a rate such as 5%/month, and gives the factor for one month; NaN without a flag. */
double growth_rate_read(const struct doc *flag, struct error *err);
/* Returns false if it was stopped. `is_met` is about the present load. */
bool headroom_run(struct planner *planner, double monthly_factor, bool *is_met);
