/* How many replicas one of a pod autoscaler's metrics asks for. */
#pragma once

#include "modules/workloads/controller.h"

enum { NO_RECOMMENDATION = -1 };

/* `total` is the workload's demand in thousandths. The pods that are up share it evenly. Returns NO_RECOMMENDATION if
 * the metric cannot be computed. */
int64_t replicas_recommended(const struct controller *controller, const struct scaling_metric *metric, double total);
