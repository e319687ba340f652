/* What a scenario's pods would ask of its nodes over the window if none ever waited. */
#pragma once

#include "world/scenario.h"

enum { AMOUNT_CPU, AMOUNT_MEMORY, AMOUNT_GPU, AMOUNT_PODS, AMOUNT_KINDS };

/* An amount of each of those kinds, in cores, bytes, GPUs and pods. */
struct amounts {
    double of[AMOUNT_KINDS];
};

struct amounts amounts_of_node(const struct node_spec *node);
struct amounts amounts_of_pod(struct pod_requests requests);

void amounts_add(struct amounts *sum, struct amounts part, double times);

/* Returns one figure by which sizes can be ranked. 4Gi of memory count as a core, and a GPU as 16. */
double amounts_in_cores(struct amounts amounts);

/* Returns whether the empty node is large enough for a pod with this spec that requests `asked`. */
bool node_could_hold(const struct node_spec *node, const struct pod_spec *spec, struct amounts asked);

/* Like node_could_hold, but the pod's node affinity and tolerations must allow the node too. */
bool node_could_run(const struct node_spec *node, const struct pod_spec *spec, struct amounts asked);

/* What messages call the first three kinds. */
extern const char *const amount_names[3];

struct demand_profile {
    struct amounts capacity; /* The sum over the nodes that are there at time zero. */
    /* The requests over the window. The peak is the highest of the means over 1,000 equal parts of the window. */
    struct amounts mean, peak;
    struct amounts sum;       /* The requests of all the trace's pods, however long they run. */
    int binding;              /* The resource whose mean is the greatest share of its capacity. */
    size_t pods_holding_half; /* How few pods make up half of that resource's mean, or 0 if it takes over 100. */
};

/* If `scaled`, the profile is what is to be expected under the scenario's load factors. */
struct demand_profile demand_profile_of(const struct scenario *scenario, bool scaled);

/* Returns the profile of only those pods that can run on none of these nodes, under the scenario's load factors. It
 * leaves out the pods that were Pending in the dump, because it is for lower bounds and they may be stuck. */
struct demand_profile demand_profile_beyond(const struct scenario *scenario, const struct node_spec *const *nodes,
                                            size_t count);

/* The same for only those pods that surely come back in another zone if theirs is lost, and there is room. */
struct demand_profile demand_profile_movable(const struct scenario *scenario, const struct node_spec *const *nodes,
                                             size_t count);

/* Finds the arrival time of the trace's pod at each rank. A rank counts the pods from 0 in the order of arrival, and
 * `ranks` must be sorted. */
void arrival_times(const struct workload *workload, const size_t *ranks, size_t count, int64_t *times_us);

/* A range of ranks. */
struct arrivals {
    size_t first, count;
};

/* Returns the ranks of the pods that arrive after the warm-up and within the window. */
struct arrivals arrivals_in_window(const struct scenario *scenario);
