#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

/* Reads the scenario's `usage`, once the controllers and the descheduler are known. */
void usage_read(struct read_context *in, const struct doc *settings, struct scenario *scenario);
