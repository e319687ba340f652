/* Says how far a run's metric can be trusted, given the work that the run left undone. Every verdict, requirement,
 * table and chart asks here, so that they all agree. */
#pragma once

#include "metrics/metric_table.h"

/* Returns the number of pods that count against the run in a verdict. */
double metrics_unserved(const struct metrics *metrics);

/* Whether the metric would be infinite if the unserved pods waited for ever. It then meets no upper limit. */
bool metric_is_unbounded(const struct metrics *metrics, enum metric metric);
/* Whether the metric counts some waits only up to the end of the run, so that its true value may be larger. */
bool metric_is_lower_bound(const struct metrics *metrics, enum metric metric);
