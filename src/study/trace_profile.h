/* What a trace would ask of its nodes if no pod ever waited, and what befalls the nodes. */
#pragma once

#include "scenario/demand_profile.h"

enum spread_of { SPREAD_CPU, SPREAD_MEMORY, SPREAD_GPU, SPREAD_DURATION, SPREADS };
enum { PERCENTILES = 5 };

/* From the least to the most. */
extern const int percentile_ranks[PERCENTILES];

struct trace_profile {
    struct amounts mean, peak;    /* Over the trace's span. Each resource has its own peak. */
    struct amounts resource_time; /* Requests times seconds, of the pods that end. */
    /* In cores, bytes, cards and seconds; of the pods that have any GPU, or any end. NaN if there are none. */
    double percentiles[SPREADS][PERCENTILES];
    size_t jobs, gangs, endless_pods;
    size_t homeless_pods; /* They fit no node, even an empty one. */
    char *first_homeless;
    size_t failed_nodes, most_nodes_down;
};

void trace_profile_take(struct trace_profile *profile, const struct scenario *scenario);
void trace_profile_free(struct trace_profile *profile);
