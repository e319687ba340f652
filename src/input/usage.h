#pragma once

#include "model/reading.h"
#include "world/scenario.h"

/* Reads the scenario's `usage`, once the controllers and the descheduler are known. */
void usage_read(struct reading *in, const struct doc *settings, struct scenario *scenario);
