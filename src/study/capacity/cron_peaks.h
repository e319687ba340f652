/* Makes a capacity question hold the peaks of the cluster's CronJobs, which a dump alone does not show. */
#pragma once

#include "study/capacity/planner.h"

/* Adds the peaks to the planner's settings, and loads its base again. It does nothing if there is no CronJob, or if a
 * trace or a requirement on waits needs the CronJobs to follow their schedules. The pools to size must have been
 * chosen. Returns false on an error. */
bool planner_hold_cron_peaks(struct planner *planner);
