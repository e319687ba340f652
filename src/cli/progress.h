/* Shows the progress of an experiment's runs on standard error. On a terminal it redraws one line, and otherwise it
 * prints a line now and then. */
#pragma once

#include "study/experiment_runner.h"

#define RUNS_UNKNOWN SIZE_MAX

struct progress_bar {
    const struct experiment_runner *runner;
    /* The total over all batches of runs. It is 0 if there is only one batch, and RUNS_UNKNOWN if the total is not
     * known. */
    size_t planned_runs;
    int64_t started_us, shown_us;
    bool on_terminal;
};

void progress_begin(struct progress_bar *progress, struct experiment_runner *runner, size_t planned_runs);
void progress_end(struct progress_bar *progress);
