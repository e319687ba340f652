/* The Node and Pod documents of Alibaba's 2023 trace, and of the simulator that was published with it, state their
 * GPUs under names of their own. These functions turn those into nvidia.com/gpu and the label of the GPU's model. */
#pragma once

#include "model/node_spec.h"

/* Gives the node its GPUs and their model from Alibaba's names, unless it has them under the usual names. */
void alibaba_gpus_read_node(struct read_context *in, struct node_spec *node, const struct doc *object,
                            const struct doc *allocatable);

/* Adds the GPU request and the node affinity that the annotations of `pod` ask for to `reduced`, which is the pod's
 * copy from pod_doc_reduce. */
void alibaba_gpus_read_pod(struct arena *arena, struct doc *reduced, const struct doc *pod, struct error *err);

bool alibaba_gpus_are_annotated(const struct doc *object);

/* Copies a workload's GPU annotations to its pod template, unless the template has its own. */
void alibaba_gpus_copy_to_template(struct arena *arena, const struct doc *workload, struct doc *template);
