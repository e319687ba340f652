/* The targets of autoscalers that scale a custom resource, or that were made from one. */
#pragma once

#include "readers/dumps/found_workloads.h"

/* Changes the replicas of a workload that has been read, and of its kept document. */
void scale_target_set_replicas(struct read_context *in, const struct objects *objects, struct controller_spec *target,
                               int32_t replicas);

/* Gives the autoscaler's target its minimum if it has no replicas, as KEDA does. A HorizontalPodAutoscaler alone would
 * leave it at zero. */
void scale_target_raise_from_zero(struct read_context *in, struct found_workloads *found, struct objects *objects,
                                  const struct pod_autoscaler *scaler);

/* Points each autoscaler of a custom resource, and its kept document, at the workload that holds the custom resource's
 * replicas. */
void scale_targets_resolve(struct read_context *in, const struct found_workloads *found, struct objects *objects);
