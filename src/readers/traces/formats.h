/* The trace formats. A new one is declared here and listed in formats.c. */
#pragma once

#include "readers/traces/reader.h"

extern const struct trace_format format_native, format_mapped, format_recording, format_google_2011,
    format_alibaba_2018, format_alibaba_2023, format_alibaba_2025, format_swf, format_infinitehbd;

/* Reads the traces that the scenario's settings name, and these tables among its cluster's files. */
void formats_read(struct survey *survey, const struct doc *settings, const struct doc *cluster_tables);

/* Whether a file among the cluster's is for formats_read. */
bool formats_take(const struct source *source);

/* Adds the nodes of a published node table. False, having taken nothing, if the source is none. */
bool alibaba_2023_read_nodes(struct read_context *in, struct source *source, struct objects *objects);
