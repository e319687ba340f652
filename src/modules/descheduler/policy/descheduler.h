#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

/* Reads the scenario's `descheduler`, once its window is known. */
void descheduler_read(struct read_context *in, const struct doc *setting, struct scenario *scenario);
