/* The feed for --fill, which is the packing experiment of Weng et al. (USENIX ATC 2023). It gives the trace's pods
 * in a random order, and adds or drops pods until their requests are a given share of the cluster. The clock counts
 * those requests: a pod arrives at second N when N percent of the cluster has been requested. */
#include <gsl/gsl_randist.h>

#include "base/random.h"
#include "world/internal/feed.h"

typedef VEC(struct trace_event) event_array;

struct fill_feed {
    struct trace_feed feed;
    event_array events;
    size_t given; /* How many of the events have been returned. */
    struct arena arena;
};

static double amount_of(const struct fill *fill, const struct trace_event *event)
{
    struct pod_requests requests = trace_event_requests(event);
    return (double)(fill->counts_gpus ? pod_requests_gpus(&requests) : requests.cpu.amount);
}

/* Puts the trace's ordinary pods into `pods`, and makes them run for ever. Of the other events, the feed keeps only
 * the nodes that join at time zero. */
static void read_trace(struct fill_feed *feed, const struct scenario *scenario, uint64_t seed, event_array *pods)
{
    struct workload_cursor *cursor = workload_open(scenario->workload, seed);
    for (const struct trace_event *event; (event = workload_next(cursor));) {
        struct trace_event kept = *event;
        kept.name = arena_text(&feed->arena, event->name, strlen(event->name));
        kept.after = "";
        kept.on_node = NULL;
        kept.gang = NULL;
        kept.duration_us = TIME_NEVER;
        kept.ends_at_fixed_time = false;
        if (event->kind == TRACE_POD && !event->spec->is_node_agent)
            vec_push(pods, kept);
        else if (event->kind == TRACE_NODE_JOIN && !event->time_us)
            vec_push(&feed->events, kept);
    }
    workload_close(cursor);
}

/* Adds copies of random pods, until the next one would take the requests past the target. `total` is their sum so
 * far. */
static void top_up(struct fill_feed *feed, const struct fill *fill, event_array *pods, double total,
                   gsl_rng *random_bits)
{
    size_t originals = pods->count;
    int *copies = g_new0(int, originals);
    for (;;) {
        size_t drawn = gsl_rng_uniform_int(random_bits, originals);
        struct trace_event copy = pods->items[drawn];
        if ((total += amount_of(fill, &copy)) > fill->ratio * fill->capacity)
            break;
        copy.name = arena_format(&feed->arena, "%s%c%d", copy.name, COPY_MARK, 2 + copies[drawn]++);
        vec_push(pods, copy);
    }
    g_free(copies);
}

static void choose_pods(struct fill_feed *feed, const struct fill *fill, event_array *pods, uint64_t seed)
{
    gsl_rng *random_bits = random_stream(seed, "fill");
    gsl_ran_shuffle(random_bits, pods->items, pods->count, sizeof *pods->items);
    double total = 0;
    FOR_EACH (pod, *pods)
        total += amount_of(fill, pod);
    if (total < fill->ratio * fill->capacity)
        top_up(feed, fill, pods, total, random_bits);
    /* After a shuffle, the last pod is as good as one drawn uniformly. */
    while (total > fill->ratio * fill->capacity)
        total -= amount_of(fill, &pods->items[--pods->count]);
    gsl_rng_free(random_bits);
}

/* Gives each pod an arrival time of its own, even if it requests none of the resource. The second pass moves back
 * any times that this has pushed past the window's end. */
static void set_times(const struct fill *fill, event_array *pods)
{
    double total = 0;
    int64_t last_us = 0;
    FOR_EACH (pod, *pods) {
        total += amount_of(fill, pod);
        pod->time_us = last_us = MAX(last_us + 1, fill_time_us(total / fill->capacity));
    }
    last_us = fill_time_us(fill->ratio) + 1;
    for (size_t i = pods->count; i--;)
        pods->items[i].time_us = last_us = MAX(MIN(pods->items[i].time_us, last_us - 1), 0);
}

static const struct trace_event *next(struct trace_feed *feed)
{
    struct fill_feed *fill = (struct fill_feed *)feed;
    return fill->given < fill->events.count ? &fill->events.items[fill->given++] : NULL;
}

static void close_feed(struct trace_feed *feed)
{
    struct fill_feed *fill = (struct fill_feed *)feed;
    vec_free(&fill->events);
    arena_free(&fill->arena);
    g_free(fill);
}

struct trace_feed *feed_open_fill(const struct scenario *scenario, uint64_t seed)
{
    struct fill_feed *feed = g_new0(struct fill_feed, 1);
    feed->feed = (struct trace_feed){next, close_feed};
    event_array pods = {0};
    read_trace(feed, scenario, seed, &pods);
    if (pods.count)
        choose_pods(feed, &scenario->fill, &pods, seed);
    set_times(&scenario->fill, &pods);
    FOR_EACH (pod, pods)
        vec_push(&feed->events, *pod);
    vec_free(&pods);
    return &feed->feed;
}
