/* What a kube-batch or Volcano configuration says, apart from how nodes are filtered and scored. */
#pragma once

#include "base/vec.h"

enum job_order { ORDER_BY_PRIORITY, ORDER_BY_READINESS, ORDER_BY_DOMINANT_SHARE, JOB_ORDERS };

struct batch_policy {
    int64_t period_us;
    bool enqueues, allocates, backfills;
    bool has_priority, has_gang, has_proportion;
    double overcommit_factor; /* 0 if the overcommit plugin is off. */
    size_t order_count;
    enum job_order orders[JOB_ORDERS]; /* The first order in which two jobs differ decides. */
};
