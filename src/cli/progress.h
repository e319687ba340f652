/* How far a lab's runs are, on standard error: a line that is redrawn on a terminal, and now and then one in a log. */
#pragma once

#include "study/experiment_runner.h"

#define RUNS_UNKNOWN SIZE_MAX

struct progress_bar {
    const struct experiment_runner *runner;
    size_t planned_runs; /* Over all batches; 0 if there is only one. */
    int64_t started_us, shown_us;
    bool on_terminal;
};

void progress_begin(struct progress_bar *progress, struct experiment_runner *runner, size_t planned_runs);
void progress_end(struct progress_bar *progress);
