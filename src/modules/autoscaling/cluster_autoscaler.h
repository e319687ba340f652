/* The cluster autoscaler 1.34. A loop that would find all as the last one left it is not made. */
#pragma once

#include "modules/nodes/drains.h"
#include "modules/workloads/workloads.h"

struct cluster_autoscaler;

struct cluster_autoscaler *cluster_autoscaler_create(struct workloads *workloads, struct drains *drains);
void cluster_autoscaler_destroy(struct cluster_autoscaler *autoscaler);
void cluster_autoscaler_note_pod(struct cluster_autoscaler *autoscaler, const struct pod_instance *instance,
                                 enum pod_event event);
void cluster_autoscaler_note_machine(struct cluster_autoscaler *autoscaler, const struct machine *machine);
