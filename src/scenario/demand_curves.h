/* A controller's `requests`, and its HorizontalPodAutoscaler. */
#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

/* Gives the scenario's controllers their autoscalers. */
void pod_autoscalers_link(struct read_context *in, struct scenario *scenario);
/* `setting` is a CSV file's path, or a map of constants. */
void demand_curves_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                        struct scenario *scenario, struct controller_spec *controller);
/* The same form of file, with factors in place of amounts. */
demand_curves usage_series_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                                struct scenario *scenario);
/* Warns of the autoscalers that have nothing to go by. */
void pod_autoscalers_check(struct read_context *in, const struct scenario *scenario);
