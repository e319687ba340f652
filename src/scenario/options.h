/* The scenario keys that say when a run stops, on which date it starts, and which engine makes it. */
#pragma once

#include "model/read_context.h"
#include "text/keys.h"
#include "world/scenario.h"

extern const struct key option_keys[];

/* Reads all of those keys but startDate. */
void options_read(const struct doc *settings, struct scenario *scenario, struct error *err);

/* Reads startDate. The scenario must have its workload, which may bring a date of its own. */
void options_read_start_date(struct read_context *in, const struct doc *settings, struct scenario *scenario);
