/* Reads values that change over time: a workload's `demand`, and the `series` of a usage rule. */
#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

/* `setting` is a CSV file's path, or a map of constants. */
void demand_curves_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                        struct scenario *scenario, struct controller_spec *controller);
/* The same form of file, with factors in place of amounts. */
demand_curves usage_series_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                                struct scenario *scenario);
