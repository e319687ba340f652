/* How far a run's figure can be trusted, given the work that the run left undone. Every verdict, gate, table and chart
 * asks here, so that they tell one story. */
#pragma once

#include "metrics/metric_table.h"

/* The pods that count against the run in a verdict. */
double metrics_unserved(const struct metrics *metrics);

/* Whether the figure would be infinite if what is unserved waited for ever. It then meets no upper limit. */
bool metric_is_unbounded(const struct metrics *metrics, enum metric metric);
/* Whether the figure counts some waits only so far, so that the true one is at least as large. */
bool metric_is_lower_bound(const struct metrics *metrics, enum metric metric);
