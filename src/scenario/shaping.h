/* The settings that reshape a workload or its window: load, fill, warm-up and slices. */
#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

enum { LOAD_LIMIT = 100000 };

/* The scenario must have its nodes and its workload. */
/* Sets the scenario's last event, which ends the window unless `until` does. Call it before shaping_read. */
void shaping_settle_window(struct read_context *in, struct scenario *scenario);

void shaping_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
