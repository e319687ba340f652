/* The settings that a search may turn. */
#pragma once

#include "world/scenario.h"

struct knob {
    const char *key;
    VEC(const struct doc *) values; /* Neighbours are alike. */
    size_t present;                 /* The index of the user's own value, which may be a NULL for "leave it out". */
    bool is_strategy;
};

typedef VEC(struct knob) knob_array;

/* `ranges` maps keys to lists of values. If it is empty, the knobs are the score weights that can matter to the
 * scenario's pods, and NodeResourcesFit's strategy and resource weights. */
knob_array knobs_for(struct arena *arena, const struct scenario *scenario, const struct doc *ranges);
void knobs_free(knob_array *knobs);
