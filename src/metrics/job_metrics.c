/* Adds up the jobs' records by period, and by their number of pods, their GPUs and their length. */
#include "metrics/job_metrics.h"

#include <math.h>

#include "metrics/served_times.h"

enum { DIMENSIONS = 3, CLASSES = 6 };

/* In each dimension, a job is in the first class whose limit it does not exceed. A job without GPUs is in no class
 * of GPUs, and one without a run time in no class of length. */
static const struct dimension {
    const char *name;
    int64_t limits[CLASSES - 1];
    const char *keys[CLASSES];
} dimensions[DIMENSIONS] = {
    {"pods", {1, 4, 16, 64, 256}, {"1", "2 to 4", "5 to 16", "17 to 64", "65 to 256", "over 256"}},
    {"gpus",
     {MILLI - 1, MILLI, 4L * MILLI, 8L * MILLI, 64L * MILLI},
     {"under 1", "1", "2 to 4", "5 to 8", "9 to 64", "over 64"}},
    {"length",
     {MINUTE_US, 10 * MINUTE_US, HOUR_US, 6 * HOUR_US, DAY_US},
     {"up to 1 min", "1 to 10 min", "10 min to 1 h", "1 to 6 h", "6 h to 1 d", "over 1 d"}},
};

struct job_group {
    uint64_t jobs, of_several_pods, completed, unfinished, started;
    double wait_us;
    struct served_times completions, slowdowns;
};

struct job_metrics {
    const struct scenario *scenario;
    VEC(struct job_group) periods;
    struct job_group classes[DIMENSIONS][CLASSES];
};

struct job_metrics *job_metrics_create(const struct scenario *scenario)
{
    struct job_metrics *metrics = g_new0(struct job_metrics, 1);
    metrics->scenario = scenario;
    vec_cover(&metrics->periods, period_count(scenario) - 1);
    return metrics;
}

static void free_group(struct job_group *group)
{
    served_times_free(&group->completions);
    served_times_free(&group->slowdowns);
}

void job_metrics_destroy(struct job_metrics *metrics)
{
    FOR_EACH (group, metrics->periods)
        free_group(group);
    for (size_t dimension = 0; dimension < DIMENSIONS; dimension++)
        for (size_t class = 0; class < CLASSES; class ++)
            free_group(&metrics->classes[dimension][class]);
    vec_free(&metrics->periods);
    g_free(metrics);
}

static void add_job(struct job_group *group, const struct job_record *job)
{
    group->jobs++;
    group->of_several_pods += job->pods > 1;
    group->completed += job->is_completed;
    group->unfinished +=
        job->run_time_us != TIME_NEVER && job->ended_us == TIME_NEVER && !result_is_left_out(job->result);
    if (job->started_us != TIME_NEVER) {
        group->started++;
        group->wait_us += (double)(job->started_us - job->arrived_us);
    }
    if (job->is_completed && job->run_time_us != TIME_NEVER) {
        histogram_add(&group->completions.served, job->ended_us - job->arrived_us);
        histogram_add(&group->slowdowns.served, bounded_slowdown(job->ended_us - job->arrived_us, job->run_time_us));
    } else if (job->result == POD_UNSERVED && !job->is_completed) {
        group->completions.unserved++;
        group->slowdowns.unserved++;
    }
}

void job_metrics_note(struct job_metrics *metrics, const struct job_record *job)
{
    if (job->was_found_running || job->created_us < metrics->scenario->warmup_us)
        return;
    for (size_t i = 0; i < metrics->periods.count; i++)
        if (period_holds(period_at(metrics->scenario, i), job->created_us))
            add_job(&metrics->periods.items[i], job);
    const int64_t values[DIMENSIONS] = {job->pods, job->gpu_milli ? job->gpu_milli : -1,
                                        job->run_time_us != TIME_NEVER ? job->run_time_us : -1};
    for (size_t dimension = 0; dimension < DIMENSIONS; dimension++) {
        size_t class = 0;
        while (class < CLASSES - 1 && values[dimension] > dimensions[dimension].limits[class])
            class ++;
        if (values[dimension] >= 0)
            add_job(&metrics->classes[dimension][class], job);
    }
}

/* The completion times and slowdowns are NaN if no job completed. */
static struct job_breakdown summarise(const struct job_group *group)
{
    double known = group->completions.served.count ? 1 : NAN;
    return (struct job_breakdown){
        .jobs = group->jobs,
        .completed = group->completed,
        .unserved = group->completions.unserved,
        .wait_mean_s = group->started ? group->wait_us / (double)group->started / SECOND_US : NAN,
        .completion_mean_s = known * served_times_mean(&group->completions) / SECOND_US,
        .completion_p99_s = known * served_times_quantile(&group->completions, 0.99) / SECOND_US,
        .slowdown_mean = known * served_times_mean(&group->slowdowns) / SLOWDOWN_SCALE,
        .slowdown_p99 = known * served_times_quantile(&group->slowdowns, 0.99) / SLOWDOWN_SCALE,
    };
}

void job_metrics_report(const struct job_metrics *metrics, struct results *results)
{
    for (size_t i = 0; i < metrics->periods.count; i++) {
        const struct job_group *group = &metrics->periods.items[i];
        struct job_breakdown all = summarise(group);
        double *values = period_values(results, i);
        values[METRIC_JOBS_SUBMITTED] = (double)all.jobs;
        values[METRIC_JOBS_OF_SEVERAL_PODS] = (double)group->of_several_pods;
        values[METRIC_JOBS_COMPLETED] = (double)all.completed;
        values[METRIC_JOBS_UNSERVED] = (double)all.unserved;
        values[METRIC_JOBS_UNFINISHED] = (double)group->unfinished;
        values[METRIC_JOB_COMPLETION_MEAN] = all.completion_mean_s;
        values[METRIC_JOB_COMPLETION_P99] = all.completion_p99_s;
        values[METRIC_JOB_SLOWDOWN_MEAN] = all.slowdown_mean;
        values[METRIC_JOB_SLOWDOWN_P99] = all.slowdown_p99;
    }
    for (size_t dimension = 0; dimension < DIMENSIONS; dimension++) {
        for (size_t class = 0; class < CLASSES; class ++) {
            struct job_breakdown row = summarise(&metrics->classes[dimension][class]);
            row.dimension = dimensions[dimension].name;
            row.key = dimensions[dimension].keys[class];
            row.position = (int64_t) class;
            if (row.jobs)
                vec_push(&results->job_breakdowns, row);
        }
    }
}
