/* The table of all scenario keys. Most rows stand beside the code that reads them, and this table includes them. */
#pragma once

#include "text/keys.h"

/* The keys at the top level of a scenario. */
extern const struct key scenario_keys[];

/* The top-level keys that describe an experiment as a whole, and that a variant therefore cannot change. */
extern const struct key experiment_keys[];
