/* A feed gives a run its trace events in order of time. It gives the trace as it is, or scaled by --load, or
 * rearranged by --fill. */
#pragma once

#include "world/scenario.h"

struct trace_feed {
    /* Returns NULL at the end. The event is valid until the next call. */
    const struct trace_event *(*next)(struct trace_feed *feed);
    void (*close)(struct trace_feed *feed);
};

/* Opens the kind of feed that the scenario asks for. */
struct trace_feed *feed_open(const struct scenario *scenario, uint64_t seed);
struct trace_feed *feed_open_load(const struct scenario *scenario, uint64_t seed);
struct trace_feed *feed_open_fill(const struct scenario *scenario, uint64_t seed);
