/* The cheapest mix of several pools that is enough. */
#pragma once

#include "study/capacity/raw_demand.h"

enum thoroughness {
    SEARCHED_IN_PART,   /* The budget ran out. */
    SEARCHED_BY_BOUNDS, /* Nothing cheaper is enough, unless more nodes can do harm. */
    SEARCHED_ALL,       /* Everything cheaper was tried. */
};

struct mix_search {
    struct planner *planner;
    const struct raw_demand *demand;
    double load;
    size_t most_trials;       /* In the planner, by the end. */
    const struct trial *best; /* If it is not enough, the probe at which more nodes ceased to help. */
};

enum thoroughness mixes_search(struct mix_search *search);
double mix_cost(const struct raw_demand *demand, struct sizes sizes);
