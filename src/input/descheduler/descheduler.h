#pragma once

#include "model/reading.h"
#include "world/scenario.h"

/* Reads the scenario's `descheduler`, once its window is known. */
void descheduler_read(struct reading *in, const struct doc *setting, struct scenario *scenario);
