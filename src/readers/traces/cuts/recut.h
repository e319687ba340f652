/* Cuts a trace that has been read: makes a new trace from some of its events. A deletion or an `after` that names a
 * dropped pod is dropped too. window.c and sample.c choose which events to keep. */
#pragma once

#include "readers/traces/survey.h"

struct recut {
    struct survey *survey;
    struct workload whole; /* The workload before the cut. */
    struct where where;    /* The place of the setting that asked for the cut. */
    bool is_rehearsal;     /* This is the first of two passes, which only learns which pods are kept. */
    struct map names;      /* The set of kept pods that other rows may name. */
    GString *after;        /* A buffer for the current event's `after`. */
};

/* Calls trace_cut_keep with each event to keep. It may be called twice, and must keep the same events both times. */
typedef void recut_pass(struct recut *recut, void *context);

/* Moves the builder's workload to `original`, and starts an empty one. Returns false, with an error, if the input
 * cannot be cut. */
bool recut_begin(struct recut *recut, struct survey *survey, const struct doc *setting);
void recut_keep(struct recut *recut, struct trace_event event);

/* Runs `pass` to fill the new trace, and frees the original. */
void recut_finish(struct recut *recut, recut_pass *pass, void *context);

/* Applies workload.from and workload.to. Does nothing if neither is set. */
void cut_window(struct survey *survey, const struct doc *workload);

/* Applies workload.sample. Does nothing if it is not set. */
void cut_sample(struct survey *survey, const struct doc *workload);
