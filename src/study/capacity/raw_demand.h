/* What a scenario needs of the pools that are being sized if pods could be poured into nodes like water. */
#pragma once

#include "study/capacity/planner.h"

struct raw_demand {
    struct amounts mean, peak;                                      /* Less what the other pools can hold. */
    struct amounts usual[SIZED_POOL_LIMIT], most[SIZED_POOL_LIMIT]; /* Of one node, less its DaemonSets' pods. */
    double prices[SIZED_POOL_LIMIT];
    bool is_strict; /* No cluster below the mean can meet the requirements. */
};

struct raw_demand raw_demand_of(const struct planner *planner, const struct scenario *scenario);
/* How many nodes of the pool alone hold `need`. `binding` gets the resource that decides, and may be NULL. */
size_t raw_demand_nodes(const struct raw_demand *demand, struct amounts need, size_t pool, size_t *binding);
/* The least cost per hour of a mix that holds the mean and has at least these sizes. */
double raw_demand_cost(const struct raw_demand *demand, size_t pools, struct sizes sizes, size_t *binding);
/* All that the cluster can hold, with its autoscaled pools at their largest. */
struct amounts raw_capacity(const struct planner *planner, const struct scenario *scenario);
