#include "metrics/gang_times.h"

#include <math.h>

#include "base/histogram.h"

struct period_gangs {
    struct histogram waits, completions;
    size_t never_started;
};

void gang_times_note(struct gang_times *times, const struct scenario *scenario, const struct gang_run *run,
                     int64_t horizon_us)
{
    int64_t created_us = run->gang.created_us;
    vec_cover(&times->periods, period_count(scenario) - 1);
    for (size_t i = 0; i < times->periods.count; i++) {
        struct period_gangs *period = &times->periods.items[i];
        if (!period_holds(period_at(scenario, i), created_us))
            continue;
        period->never_started += run->started_us == TIME_NEVER;
        histogram_add(&period->waits,
                      MAX((run->started_us == TIME_NEVER ? horizon_us : run->started_us) - created_us, 0));
        if (run->completed >= run->gang.spec->min_members && !run->gang.members.count)
            histogram_add(&period->completions, run->last_completion_us - created_us);
    }
}

static double seconds_if_any(const struct histogram *histogram, double time_us)
{
    return histogram->count ? time_us / (double)SECOND_US : NAN;
}

void gang_times_report(const struct gang_times *times, const struct scenario *scenario, struct results *results)
{
    static const struct period_gangs none;
    for (size_t i = 0; i < period_count(scenario); i++) {
        const struct period_gangs *period = times->periods.count ? &times->periods.items[i] : &none;
        const struct histogram *waits = &period->waits, *completions = &period->completions;
        double *values = period_values(results, i);
        values[METRIC_GANGS_SUBMITTED] = (double)waits->count;
        values[METRIC_GANGS_COMPLETED] = (double)completions->count;
        values[METRIC_GANGS_NEVER_STARTED] = (double)period->never_started;
        values[METRIC_GANG_WAIT_MEAN] = seconds_if_any(waits, histogram_mean(waits));
        values[METRIC_GANG_WAIT_P99] = seconds_if_any(waits, histogram_quantile(waits, 0.99));
        values[METRIC_GANG_COMPLETION_MEAN] = seconds_if_any(completions, histogram_mean(completions));
        values[METRIC_GANG_COMPLETION_P99] = seconds_if_any(completions, histogram_quantile(completions, 0.99));
    }
}

void gang_times_free(struct gang_times *times)
{
    FOR_EACH (period, times->periods) {
        histogram_free(&period->waits);
        histogram_free(&period->completions);
    }
    vec_free(&times->periods);
}
