/* The trace formats. A new one is declared here and listed in formats.c. */
#pragma once

#include "input/traces/survey.h"

struct trace_format {
    const char *name;
    /* Judges by the start of the source, and takes nothing from it. The native format has none: it gets the rest. */
    bool (*recognises)(const struct source *source);
    void (*read)(struct survey *survey, struct source *source);
};

extern const struct trace_format format_native, format_alibaba_2023, format_recording;

/* Reads the scenario's `workload`. */
void traces_read(struct reading *in, const struct doc *settings, const struct objects *objects,
                 struct surveyed_workload *result);

/* Adds the nodes of a published node table. False, having taken nothing, if the source is none. */
bool alibaba_2023_read_nodes(struct reading *in, struct source *source, struct objects *objects);
