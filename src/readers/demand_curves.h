/* Reads values that change over time: a workload's `demand`, and the `series` of a usage rule. */
#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

/* Reads the controller's `demand`. `setting` is the path of a CSV file, or a map of constants. `settings` is the whole
 * scenario. `files_read` starts empty, and lets the controllers that name one file share its curves. */
void demand_curves_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                        struct scenario *scenario, struct controller_spec *controller, struct map *files_read);

/* Reads the `series` of a usage rule. It has the same form as a demand, but its values are factors. */
demand_curves usage_series_read(struct read_context *in, const struct doc *settings, const struct doc *setting,
                                struct scenario *scenario);
