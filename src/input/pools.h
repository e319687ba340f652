/* A scenario's `cluster.pools`: groups of equal nodes. */
#pragma once

#include "input/loading.h"

void pools_read(struct reading *in, const struct doc *pools, struct scenario *scenario);
