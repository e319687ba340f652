/* The settings that `podsim tune` may vary, and the values to try for each. */
#pragma once

#include "world/scenario.h"

struct parameter {
    const char *key;
    VEC(const struct doc *) values; /* Ordered so that neighbouring values are similar. */
    /* The index of the user's own value. That value is NULL if it is not in the range, which means "leave the
     * setting as it is". */
    size_t current;
    bool is_strategy; /* Whether this is NodeResourcesFit's scoring strategy. */
};

typedef VEC(struct parameter) parameter_array;

/* Returns a parameter for each key of `ranges`, which maps keys to lists of values. If `ranges` is empty, the
 * parameters are the score weights that can matter to the scenario's pods, and NodeResourcesFit's strategy and
 * resource weights. */
parameter_array parameters_for(struct arena *arena, const struct scenario *scenario, const struct doc *ranges);
void parameters_free(parameter_array *parameters);
