/* Statistics of a trace: what its pods would request if none ever waited, and how its nodes fail. */
#pragma once

#include "scenario/demand_profile.h"

enum pod_measure { POD_MEASURE_CPU, POD_MEASURE_MEMORY, POD_MEASURE_GPU, POD_MEASURE_DURATION, POD_MEASURES };
enum { PERCENTILES = 5 };

/* The percentiles that are reported, in ascending order. */
extern const int percentile_ranks[PERCENTILES];

struct trace_profile {
    /* Requests over the trace's span. Each resource peaks at its own time. */
    struct amounts mean, peak;
    struct amounts resource_time; /* Requests times seconds, summed over the pods that end. */
    /* In cores, bytes, cards and seconds. The GPU row covers only pods that request a GPU, and the duration row only
     * pods that end. A row is NaN if there are no such pods. */
    double percentiles[POD_MEASURES][PERCENTILES];
    size_t jobs, gangs, endless_pods;
    size_t unplaceable_pods; /* Pods that fit no node, even an empty one. */
    char *first_unplaceable; /* The name of the first such pod. */
    size_t failed_nodes, peak_nodes_down;
};

void trace_profile_build(struct trace_profile *profile, const struct scenario *scenario);
void trace_profile_free(struct trace_profile *profile);
