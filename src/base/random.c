/* Seeds GSL's Mersenne Twister from the run's seed and a name. */
#include "base/random.h"

#include "base/check.h"
#include "base/hash.h"

gsl_rng *random_stream(uint64_t seed, const char *source)
{
    gsl_rng *stream = gsl_rng_alloc(gsl_rng_mt19937);
    CHECK(stream);
    gsl_rng_set(stream, hash_text(seed, source));
    return stream;
}
