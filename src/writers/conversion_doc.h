/* Makes the Conversion object, which `podsim convert` writes to hold whatever neither a Kubernetes object nor a row of
 * a trace can express. scenario/conversion.c reads it back. */
#pragma once

#include "world/scenario.h"

/* `seed` is the one for which the trace is written. Returns NULL if the object would be empty. */
struct doc *conversion_doc(struct arena *arena, const struct scenario *scenario, uint64_t seed);
