/* The demand that a dumped HorizontalPodAutoscaler's status shows. */
#pragma once

#include "modules/module.h"

/* Fills in the `observed_demand` of each controller that has an autoscaler, but no demand from the scenario. */
void observed_demands_find(struct arena *arena, struct scenario *scenario);

/* Returns the controller's observed total for the metric, or NaN. A metric with a target Value is taken to fall as the
 * replicas rise, as its autoscaler supposes, so its total is its value times the replicas. */
double observed_demand_of(const struct controller_spec *controller, const struct scaling_metric *metric);

/* Returns the value for the controller's `replicas_needed`. */
double replicas_needed_by(const struct scenario *scenario, const struct controller_spec *controller);
