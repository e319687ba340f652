/* The horizontal pod autoscaler. */
#pragma once

#include "modules/workloads/workloads.h"

/* All zero is empty. */
struct pod_autoscalers {
    VEC(struct scaler *) all;
};

/* Once the workloads have started. */
void pod_autoscalers_start(struct pod_autoscalers *scalers, struct workloads *workloads);
void pod_autoscalers_free(struct pod_autoscalers *scalers);
