/* How many replicas one of a pod autoscaler's metrics asks for. */
#pragma once

#include "modules/workloads/controller.h"

enum { NO_RECOMMENDATION = -1 };

/* The number of pods in a group, and the sum of their requests. */
struct pod_sum {
    double count, requested;
};

/* A workload's pods, grouped by whether their metrics are usable, ignored as unready, or missing. */
struct grouped_pods {
    struct pod_sum counted, unready, missing;
    double serving, ready;
    bool lacks_request;
    int64_t holds_until_us; /* When time alone next moves a pod to another group. */
};

struct grouped_pods pods_grouped(const struct controller *controller, const struct scaling_metric *metric);

/* `total` is the workload's demand in thousandths. The pods that are up share it evenly. Returns NO_RECOMMENDATION if
 * the metric cannot be computed. */
int64_t replicas_recommended(const struct controller *controller, const struct scaling_metric *metric,
                             const struct grouped_pods *groups, double total);
