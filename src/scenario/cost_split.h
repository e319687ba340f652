/* Reads the keys that say how the nodes' cost is divided among those who pay. */
#pragma once

#include "text/keys.h"
#include "world/scenario.h"

extern const struct key cost_split_keys[];

/* Call this once the catalog has all of the scenario's pod specs. */
void cost_split_read(const struct doc *settings, struct scenario *scenario, struct error *err);
