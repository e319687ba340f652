/* Chooses a run's feed of trace events, and implements the plain feed, which passes the trace on unchanged. */
#include "world/internal/feed.h"

struct plain_feed {
    struct trace_feed feed;
    struct workload_cursor *cursor;
};

static const struct trace_event *next(struct trace_feed *feed)
{
    return workload_next(((struct plain_feed *)feed)->cursor);
}

static void close_feed(struct trace_feed *feed)
{
    workload_close(((struct plain_feed *)feed)->cursor);
    g_free(feed);
}

struct trace_feed *feed_open(const struct scenario *scenario, uint64_t seed)
{
    if (scenario->fill.ratio > 0)
        return feed_open_fill(scenario, seed);
    if (load_is_scaled(&scenario->load))
        return feed_open_load(scenario, seed);
    struct plain_feed plain = {{next, close_feed}, workload_open(scenario->workload, seed)};
    return g_memdup2(&plain, sizeof plain);
}
