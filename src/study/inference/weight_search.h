/* Searches for the weights that best explain a recording, and for how far each can move from there. */
#pragma once

#include "sim/verify/evidence.h"

/* By how much a departure from the given configuration must raise the logarithm of the bindings' chance. */
#define COST_OF_A_CHANGE 2.5

struct weighing {
    struct weights weights;
    double merit; /* The logarithm of the bindings' chance, less the cost of the changes. */
};

/* Only the ratios of weights matter, so of those that explain as much it returns the nearest to `given`. It
 * gives up early if it gets nowhere near `rival_merit`. */
struct weighing weights_search(const struct evidence *evidence, const struct weights *given,
                               const struct weights *start, double rival_merit);

/* `high` may be infinite. */
struct weight_range {
    double low, high;
};

/* Finds the weights than which `best` is not clearly better. Each such set lies within the ranges once it is scaled
 * so that one plugin has its weight in `best`. That plugin's own range is for the others' staying as they are. */
void weights_find_ranges(const struct evidence *evidence, const struct weights *best, struct weight_range *ranges);
