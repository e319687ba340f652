/* The score of Trimaran's TargetLoadPacking. It rises until a node reaches the target utilization, so nodes fill up to
 * that. Beyond the target, the least loaded node wins. */
#pragma once

#include <math.h>

#include "sched/cycle.h"

static inline double target_load_read(const struct doc *arguments, struct error *err)
{
    return (double)field_integer(doc_get(arguments, "targetUtilization"), 40, 1, 100, err);
}

static inline int64_t target_load_score(double target, const struct node *node, double millicpu)
{
    double capacity = (double)(node->allocatable[RESOURCE_CPU] + node->spec->reserved_millicpu);
    double percent = capacity > 0 ? 100 * millicpu / capacity : 0;
    return percent > 100      ? 0
           : percent > target ? llround(target * (100 - percent) / (100 - target))
                              : llround((100 - target) * percent / target + target);
}
