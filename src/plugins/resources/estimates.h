/* Scores are first estimated in floats, which are several times quicker. An estimate stands only where it is so far
 * from a whole number that the exact score must be cut to the same one. */
#pragma once

#include "base/kernel.h"
#include "cluster/columns.h"

/* Each of the handful of roundings behind an estimate of at most 100 is off by less than 2^-17. */
#define ESTIMATE_ERROR 0x1p-14f

/* One doubt has this many nodes scored exactly. */
enum { ESTIMATED_AT_ONCE = 128 };

/* One resource of one pod, against the nodes' columns. */
struct usage_estimate {
    const float *percent_used, *percent_per_unit;
    float request;
};

/* How full the node would be with the pod. It may be above 100. */
ALWAYS_INLINE float estimate_percent(struct usage_estimate requested, size_t position)
{
    return requested.percent_used[position] + requested.request * requested.percent_per_unit[position];
}

/* Cuts the estimate to a whole number, and sets bits in `doubt` if that is not safe. */
ALWAYS_INLINE int32_t cut_estimate(float estimate, int32_t *doubt)
{
    int32_t lowest = (int32_t)(estimate - ESTIMATE_ERROR);
    *doubt |= lowest ^ (int32_t)(estimate + ESTIMATE_ERROR);
    return lowest;
}

ALWAYS_INLINE float at_most_all(float percent)
{
    return percent < 100 ? percent : 100;
}
