/* The settings that reshape a workload or its window: load, fill, warm-up and slices. */
#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

enum { LOAD_LIMIT = 100000 };

/* The scenario must have its nodes and its workload. */
void shaping_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
