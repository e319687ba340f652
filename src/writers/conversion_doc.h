/* Makes the Conversion object, which holds what neither a Kubernetes object nor a row of a trace can say.
 * scenario/conversion.c reads it. */
#pragma once

#include "world/scenario.h"

/* `seed` is the one for which the trace is written. NULL if there is nothing to say. */
struct doc *conversion_doc(struct arena *arena, const struct scenario *scenario, uint64_t seed);
