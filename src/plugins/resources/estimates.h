/* The fast engine first estimates resource scores in floats, which are several times quicker than doubles. It uses an
 * estimate only if that is so far from a whole number that the exact score must truncate to the same value. */
#pragma once

#include "base/kernel.h"
#include "cluster/columns.h"

/* Each of the handful of roundings behind an estimate of at most 100 is off by less than 2^-17. */
#define ESTIMATE_ERROR 0x1p-14f

/* Nodes are estimated in groups of this size. If any estimate is in doubt, the whole group is scored exactly. */
enum { ESTIMATED_AT_ONCE = 128 };

/* One of a pod's requests, with the nodes' columns for that resource. */
struct usage_estimate {
    const float *percent_used, *percent_per_unit;
    float request;
};

/* How full the node would be with the pod. It may be above 100. */
ALWAYS_INLINE float estimate_percent(struct usage_estimate estimate, size_t position)
{
    return estimate.percent_used[position] + estimate.request * estimate.percent_per_unit[position];
}

/* Truncates the estimate, and makes `doubt` non-zero if the exact score might truncate differently. */
ALWAYS_INLINE int32_t truncate_estimate(float estimate, int32_t *doubt)
{
    int32_t lowest = (int32_t)(estimate - ESTIMATE_ERROR);
    *doubt |= lowest ^ (int32_t)(estimate + ESTIMATE_ERROR);
    return lowest;
}

ALWAYS_INLINE float cap_at_100(float percent)
{
    return percent < 100 ? percent : 100;
}
