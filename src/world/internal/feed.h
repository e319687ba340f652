/* A run's events: the trace as it is, multiplied by --load, or rearranged by --fill. */
#pragma once

#include "world/scenario.h"

struct feed {
    /* NULL at the end. The event lasts until the next call. */
    const struct trace_event *(*next)(struct feed *feed);
    void (*close)(struct feed *feed);
};

struct feed *feed_open(const struct scenario *scenario, uint64_t seed);
struct feed *feed_open_load(const struct scenario *scenario, uint64_t seed);
struct feed *feed_open_fill(const struct scenario *scenario, uint64_t seed);
