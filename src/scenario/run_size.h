/* Refuses a scenario whose few lines stand for more events than a run could ever get through. */
#pragma once

#include "model/read_context.h"
#include "world/scenario.h"

void run_size_check(struct read_context *in, const struct doc *settings, const struct scenario *scenario);
