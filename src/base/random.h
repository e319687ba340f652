/* Random number generators, one for each source of randomness. */
#pragma once

#include <gsl/gsl_rng.h>
#include <stdint.h>

/* Returns a generator that is seeded from `seed` and the name `source`. Each source has its own, so that drawing
 * more numbers from one does not change the others. Free it with gsl_rng_free. */
gsl_rng *random_stream(uint64_t seed, const char *source);
