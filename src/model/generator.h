/* A synthetic workload, which is drawn afresh for every seed. */
#pragma once

#include "model/trace.h"
#include "model/variate.h"

/* A Poisson process. The daily wave and the bursts change its rate, and leave the mean as it is. */
struct arrival_process {
    double per_hour;
    int64_t at_start;
    double daily_amplitude;
    int64_t daily_peak_us;
    double burst_factor;       /* The rate in a burst divided by the rate outside; 1 if there are no bursts. */
    int64_t burst_us, calm_us; /* The mean lengths of a burst and of the time between bursts. */
};

/* The properties of a job that can be drawn at random. */
enum trait { TRAIT_CPU, TRAIT_MEMORY, TRAIT_GPU, TRAIT_DURATION, TRAIT_COUNT, TRAIT_PRIORITY, TRAITS };

/* A set of traits that are drawn together. A trait that the kind does not set is NaN. */
struct job_kind {
    double traits[TRAITS];
};

struct job_stream {
    const char *name, *template, *queue;
    struct arrival_process arrivals;
    struct variate traits[TRAITS];
    struct variate kind, tenant; /* These draw an index into `kinds` and into `specs`. */
    LIST(struct job_kind) kinds;
    LIST(const struct pod_spec *) specs;
    LIST(const struct gang_spec *) groups;  /* The PodGroup that each of the specs names, or NULL. */
    LIST(const struct input_data *) inputs; /* A job reads one of these, if there are any. */
    bool is_gang, is_service;
};

struct generator {
    int64_t length_us;
    LIST(struct job_stream) streams;
    struct variate uptime, repair; /* How long each of `failing_nodes` stays up, and then down. */
    symbol_list failing_nodes;
};

/* Starts to draw the workload for one seed. Free the result with generation_end. */
struct generation *generation_start(const struct generator *generator, uint64_t seed);
void generation_end(struct generation *generation);

/* Returns the next event in time, or NULL at the end. The event is valid until the next call, and its gang until
 * generation_end. */
const struct trace_event *generation_next(struct generation *generation);
