/* The trace formats. Declare a new one here, and list it in formats.c. */
#pragma once

#include "readers/traces/reader.h"

extern const struct trace_format format_native, format_mapped, format_recording, format_google_2011,
    format_alibaba_2018, format_alibaba_2023, format_alibaba_2025, format_swf, format_infinitehbd;

/* The keys `format` and `assume`, under `workload`. */
extern const struct key format_keys[];

/* Reads `cluster_tables`, which are the tables among the cluster's files, and then the traces that `settings` names. */
void formats_read(struct trace_builder *builder, const struct doc *settings, const struct doc *cluster_tables);

/* Returns whether one of the cluster's files is for formats_read, and does not hold Kubernetes objects. */
bool formats_accept_cluster_file(const struct source *source);

/* Adds the nodes of a node list of Alibaba's 2023 GPU trace to `objects`. Returns false, having consumed nothing, if
 * the source is neither a node list nor a pod list of that trace. A pod list is an error. */
bool alibaba_2023_read_nodes(struct read_context *in, struct source *source, struct objects *objects);
