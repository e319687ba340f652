/* Makes a new trace from part of one that has been read, without leaving a row that names a pod which is gone. */
#pragma once

#include "readers/traces/survey.h"

struct recut {
    struct survey *survey;
    struct workload whole;
    struct where where; /* Of the setting. */
    bool is_rehearsal;  /* The first of two passes only learns which pods stay. */
    struct map names;
    GString *after;
};

/* Gives the events that stay to recut_keep. It may be called twice, and must do the same each time. */
typedef void recut_pass(struct recut *recut, void *context);

/* False, after an error, for input that cannot be cut. */
bool recut_begin(struct recut *recut, struct survey *survey, const struct doc *setting);
void recut_keep(struct recut *recut, struct trace_event event);
void recut_finish(struct recut *recut, recut_pass *pass, void *context);

/* These do nothing unless the scenario's `workload` asks for it. */
void cut_window(struct survey *survey, const struct doc *workload);
void cut_sample(struct survey *survey, const struct doc *workload);
