/* Reads the pods that a command is asked about, such as the file given to --pod, and admits them as the cluster
 * would. */
#pragma once

#include "model/objects.h"
#include "model/read_context.h"

/* Appends the file's pods to `pods`, and one pod for each workload in it. Returns false on an error. The caller frees
 * the array. */
bool pod_file_read(struct read_context *in, const struct objects *cluster, const struct doc *path, listed_pods *pods);

/* Reads a file with exactly one pod or workload, and returns a pod that stands for any further replica of it. */
struct listed_pod pod_file_read_replica(struct read_context *in, const struct objects *cluster, const struct doc *path);
