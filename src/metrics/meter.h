/* Watches a world and measures it. */
#pragma once

#include "metrics/results.h"
#include "world/world.h"

struct meter;

/* Call this before the world is populated. Borrows all three. */
struct meter *meter_create(struct world *world, const struct scenario *scenario, struct results *results);
void meter_destroy(struct meter *meter);

/* Closes the world and fills in the results. */
void meter_finish(struct meter *meter);
