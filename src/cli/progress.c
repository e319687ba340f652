/* Prints how many runs are done, and estimates the time that is left. */
#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "text/time_text.h"

#define REDRAW_EVERY_US (200 * MILLISECOND_US)
#define LOG_EVERY_US (10 * SECOND_US)
#define CLEAR_LINE "\r\033[K"

static void show(void *context, double done, size_t batch)
{
    struct progress_bar *progress = context;
    const struct experiment_runner *runner = progress->runner;
    int64_t now_us = g_get_monotonic_time();
    size_t total = MAX(progress->planned_runs, runner->runs_resumed + runner->runs_made + batch);
    double made = (double)runner->runs_made + done, finished = made + (double)runner->runs_resumed;
    if (now_us < progress->shown_us + (progress->on_terminal ? REDRAW_EVERY_US : LOG_EVERY_US) || made <= 0)
        return;
    progress->shown_us = now_us;
    if (progress->planned_runs == RUNS_UNKNOWN) {
        fprintf(stderr, "%s%.0f runs so far%s", progress->on_terminal ? CLEAR_LINE : "", floor(finished),
                progress->on_terminal ? "" : "\n");
        return;
    }
    double left_s = to_seconds(now_us - progress->started_us) * ((double)total - finished) / made;
    fprintf(stderr, "%s%s, about %s left%s", progress->on_terminal ? CLEAR_LINE : "",
            total > 1 ? FORMAT("%.0f of %zu runs", floor(finished), total) : FORMAT("%.0f%%", 100 * finished),
            duration_format(floor(left_s + 1)).text, progress->on_terminal ? "" : "\n");
}

void progress_begin(struct progress_bar *progress, struct experiment_runner *runner, size_t planned_runs)
{
    int64_t now_us = g_get_monotonic_time();
    *progress = (struct progress_bar){runner, planned_runs, now_us, now_us, isatty(STDERR_FILENO)};
    runner->run_pool.progress = show;
    runner->run_pool.context = progress;
}

void progress_end(struct progress_bar *progress)
{
    if (progress->on_terminal && progress->shown_us != progress->started_us)
        fputs(CLEAR_LINE, stderr);
}
