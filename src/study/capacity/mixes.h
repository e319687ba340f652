/* Searches for the cheapest mix of several pools' sizes that is enough. */
#pragma once

#include "study/capacity/raw_demand.h"

enum search_coverage {
    SEARCHED_IN_PART,      /* The budget ran out. */
    SEARCHED_BY_BOUNDS,    /* No cheaper mix is enough, if more nodes are never worse. */
    SEARCHED_ALL,          /* Every cheaper mix was tried. */
    SEARCHED_POOL_BY_POOL, /* No mixes were searched. Each pool is the cheapest that it can be, given the others. */
};

struct mix_search {
    struct planner *planner;
    const struct raw_demand *demand;
    double load;
    size_t max_trials; /* The search stops when the planner has this many trials in all. */
    /* The cheapest trial that is enough. If none is, the trial at which more nodes stopped helping. */
    const struct trial *best;
};

enum search_coverage mixes_search(struct mix_search *search);

/* Returns the cost per hour of the pools at these sizes. */
double mix_cost(const struct raw_demand *demand, struct sizes sizes);
