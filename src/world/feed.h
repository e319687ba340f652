/* A run's events: the trace as it is, multiplied by --load, or rearranged by --fill. */
#pragma once

#include "world/scenario.h"

/* The name of a pod's copy is its own, this mark, and a number from 2 up. */
#define COPY_MARK '~'

struct feed {
    /* NULL at the end. The event lasts until the next call. */
    const struct trace_event *(*next)(struct feed *feed);
    void (*close)(struct feed *feed);
};

struct feed *feed_open(const struct scenario *scenario, uint64_t seed);
struct feed *feed_open_load(const struct scenario *scenario, uint64_t seed);
struct feed *feed_open_fill(const struct scenario *scenario, uint64_t seed);

/* amount * factor, rounded up or down by chance. A greater factor never gives less for the same seed and key. */
static inline int64_t scale_randomly(int64_t amount, double factor, uint64_t seed, uint64_t key)
{
    return (int64_t)((double)amount * factor + hash_fraction(hash_mix(hash_text(seed, "load"), key)));
}
