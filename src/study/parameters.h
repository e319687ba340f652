/* The settings that a search may turn. */
#pragma once

#include "world/scenario.h"

struct parameter {
    const char *key;
    VEC(const struct doc *) values; /* Neighbours are alike. */
    size_t present;                 /* The index of the user's own value, which may be a NULL for "leave it out". */
    bool is_strategy;
};

typedef VEC(struct parameter) parameter_array;

/* `ranges` maps keys to lists of values. If it is empty, the knobs are the score weights that can matter to the
 * scenario's pods, and NodeResourcesFit's strategy and resource weights. */
parameter_array parameters_for(struct arena *arena, const struct scenario *scenario, const struct doc *ranges);
void parameters_free(parameter_array *parameters);
