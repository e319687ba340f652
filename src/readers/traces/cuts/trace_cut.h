/* Cuts a trace that has been read: makes a new trace from some of its events. A deletion or an `after` that names a
 * dropped pod is dropped too. window.c and sample.c choose which events to keep. */
#pragma once

#include "readers/traces/trace_builder.h"
#include "text/keys.h"

struct trace_cut {
    struct trace_builder *builder;
    struct workload original; /* The workload before the cut. */
    struct where where;       /* The place of the setting that asked for the cut. */
    bool is_dry_run;          /* This is the first of two passes, which only learns which pods are kept. */
    struct map names;         /* The set of kept pods that other rows may name. */
    GString *after;           /* A buffer for the current event's `after`. */
};

/* Calls trace_cut_keep with each event to keep. It may be called twice, and must keep the same events both times. */
typedef void trace_cut_pass(struct trace_cut *cut, void *context);

/* Moves the builder's workload to `original`, and starts an empty one. Returns false, with an error, if the input
 * cannot be cut. */
bool trace_cut_begin(struct trace_cut *cut, struct trace_builder *builder, const struct doc *setting);
void trace_cut_keep(struct trace_cut *cut, struct trace_event event);

/* Runs `pass` to fill the new trace, and frees the original. */
void trace_cut_finish(struct trace_cut *cut, trace_cut_pass *pass, void *context);

/* The keys under `workload` that the two functions below read. */
extern const struct key cut_window_keys[], cut_sample_keys[];

/* Applies workload.from and workload.to. Does nothing if neither is set. */
void cut_window(struct trace_builder *builder, const struct doc *workload);

/* Applies workload.sample. Does nothing if it is not set. */
void cut_sample(struct trace_builder *builder, const struct doc *workload);
