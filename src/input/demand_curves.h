/* A controller's `demand`, and its HorizontalPodAutoscaler. */
#pragma once

#include "model/reading.h"
#include "world/scenario.h"

/* Gives the scenario's controllers their autoscalers. */
void pod_autoscalers_link(struct reading *in, struct scenario *scenario);
/* `setting` is a CSV file's path, or a map of constants. */
void demand_curves_read(struct reading *in, const struct doc *settings, const struct doc *setting,
                        struct scenario *scenario, struct controller_spec *controller);
/* The same form of file, with factors in place of amounts. */
demand_curves usage_series_read(struct reading *in, const struct doc *settings, const struct doc *setting,
                                struct scenario *scenario);
/* Warns of the autoscalers that have nothing to go by. */
void pod_autoscalers_check(struct reading *in, const struct scenario *scenario);
