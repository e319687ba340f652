#pragma once

#include <gsl/gsl_rng.h>
#include <stdint.h>

/* A stream of its own for one source of chance, so that changing one source leaves the others alone.
 * Free it with gsl_rng_free. */
gsl_rng *random_stream(uint64_t seed, const char *source);
