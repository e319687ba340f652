/* Reads the settings that reshape a workload or its window: load, fill, warm-up and slices. */
#pragma once

#include "model/read_context.h"
#include "text/keys.h"
#include "world/scenario.h"

enum { LOAD_LIMIT = 100000 };

/* The first are under `workload`, and the second at the top level. */
extern const struct key load_keys[], window_keys[];

/* Sets the time of the scenario's last event, which ends the window unless `until` does. The scenario must have its
 * workload, its controllers and its planned events. */
void shaping_settle_window(struct read_context *in, struct scenario *scenario);

/* Reads the keys of both tables. The scenario must have its nodes, and shaping_settle_window must have been called. */
void shaping_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
