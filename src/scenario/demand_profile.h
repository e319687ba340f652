/* What a scenario's pods would ask of its nodes over the window if none ever waited. */
#pragma once

#include "world/scenario.h"

enum { AMOUNT_KINDS = 4 };

/* Cores, bytes, cards and pods. */
struct amounts {
    double of[AMOUNT_KINDS];
};

struct amounts amounts_of_node(const struct node_spec *node);
struct amounts amounts_of_pod(struct pod_requests requests);

/* When the node is empty: by size alone, and by its labels and taints too. */
bool node_has_room_for(const struct node_spec *node, const struct pod_spec *spec, struct amounts asked);
bool node_could_run(const struct node_spec *node, const struct pod_spec *spec, struct amounts asked);

extern const char *const amount_names[3];

struct demand_profile {
    struct amounts capacity;   /* Of the nodes that are there at time zero. */
    struct amounts mean, peak; /* The peak is of the means over 1,000 equal parts of the window. */
    struct amounts sum;        /* Of all the trace's requests, whatever their length. */
    int binding;               /* The resource of which the mean is the greatest share. */
    size_t pods_holding_half;  /* Of that resource's demand; 0 if they are more than 100. */
};

/* With `scaled`, what is to be expected under the scenario's load. */
struct demand_profile demand_profile_of(const struct scenario *scenario, bool scaled);
/* Under the scenario's load, of the pods that can run on none of these nodes. */
struct demand_profile demand_profile_beyond(const struct scenario *scenario, const struct node_spec *const *nodes,
                                            size_t count);

/* When the trace's pod of this rank, counting from 0, arrives. The ranks must rise. */
void arrival_times(const struct workload *workload, const size_t *ranks, size_t count, int64_t *times_us);

/* The ranks of the pods that arrive after the warm-up and within the window. */
struct arrivals {
    size_t first, count;
};
struct arrivals arrivals_in_window(const struct scenario *scenario);
