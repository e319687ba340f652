/* The loads at which HorizontalPodAutoscalers reach their maxReplicas. */
#pragma once

#include "study/capacity/planner.h"

/* Writes the key "autoscaler_limits": the autoscalers that reach their limit below this multiple of the scenario's
 * load, the earliest first. Returns how many there are. */
size_t autoscaler_limits_put(struct json *json, const struct scenario *scenario, double load);
