/* A synthetic workload, which every seed draws afresh. */
#pragma once

#include "model/trace.h"
#include "model/variate.h"

/* A Poisson process. The daily wave and the bursts change its rate, and leave the mean as it is. */
struct arrival_process {
    double per_hour;
    int64_t at_start;
    double daily_amplitude;
    int64_t daily_peak_us;
    double burst_factor;       /* The rate in a burst, over that outside; 1 for none. */
    int64_t burst_us, calm_us; /* Their mean lengths. */
};

enum trait { TRAIT_CPU, TRAIT_MEMORY, TRAIT_GPU, TRAIT_DURATION, TRAIT_COUNT, TRAIT_PRIORITY, TRAITS };

/* Traits that are drawn together. NaN is one that it leaves open. */
struct job_kind {
    double traits[TRAITS];
};

struct job_stream {
    const char *name, *template, *queue;
    struct arrival_process arrivals;
    struct variate traits[TRAITS];
    struct variate kind, tenant; /* These choose among the next two. */
    LIST(struct job_kind) kinds;
    LIST(const struct pod_spec *) specs;
    LIST(const struct gang_spec *) groups;  /* The PodGroup that each of the specs names, or NULL. */
    LIST(const struct input_data *) inputs; /* A job reads one of these, if there are any. */
    bool is_gang, is_service;
};

struct generator {
    int64_t length_us;
    LIST(struct job_stream) streams;
    struct variate uptime, repair; /* Of each of these: */
    symbol_list failing_nodes;
};

struct generation *generation_start(const struct generator *generator, uint64_t seed);
void generation_end(struct generation *generation);

/* In order, and NULL at the end. The event lasts until the next call, and its gang until the end. */
const struct trace_event *generation_next(struct generation *generation);
