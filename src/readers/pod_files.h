/* Pods from a file, for asking about, as a cluster would admit them. */
#pragma once

#include "model/objects.h"
#include "model/read_context.h"

/* The pods, and one pod of each workload. The caller frees the array. */
bool pod_file_read(struct read_context *in, const struct objects *cluster, const struct doc *path, listed_pods *pods);
/* The file's one pod or workload, as more of it would be made. */
struct listed_pod pod_file_read_replica(struct read_context *in, const struct objects *cluster, const struct doc *path);
