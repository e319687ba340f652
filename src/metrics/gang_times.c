/* Collects the gangs' waits and completion times, for each period. */
#include "metrics/gang_times.h"

#include <math.h>

#include "base/histogram.h"
#include "metrics/served_times.h"

struct period_gangs {
    struct served_times waits, completions;
    size_t submitted, never_started;
};

void gang_times_note(struct gang_times *times, const struct scenario *scenario, const struct gang_run *run,
                     enum pod_result result, int64_t horizon_us)
{
    int64_t created_us = run->gang.created_us;
    vec_cover(&times->periods, period_count(scenario) - 1);
    for (size_t i = 0; i < times->periods.count; i++) {
        struct period_gangs *period = &times->periods.items[i];
        if (!period_holds(period_at(scenario, i), created_us))
            continue;
        bool has_started = run->started_us != TIME_NEVER;
        int64_t wait_us = MAX((has_started ? run->started_us : horizon_us) - created_us, 0);
        period->submitted++;
        period->never_started += !has_started;
        if (!has_started && result == POD_UNSERVED) {
            served_times_add_unserved(&period->waits, wait_us);
            period->completions.unserved++;
        } else if (has_started || !result_is_left_out(result)) {
            histogram_add(&period->waits.served, wait_us);
        }
        if (run->completed >= run->gang.spec->min_members && !run->gang.members.count)
            histogram_add(&period->completions.served, run->last_completion_us - created_us);
    }
}

static double seconds_if_any(const struct served_times *times, double time_us)
{
    return times->served.count + times->so_far.count ? time_us / (double)SECOND_US : NAN;
}

void gang_times_report(const struct gang_times *times, const struct scenario *scenario, struct results *results)
{
    static const struct period_gangs none;
    for (size_t i = 0; i < period_count(scenario); i++) {
        const struct period_gangs *period = times->periods.count ? &times->periods.items[i] : &none;
        const struct served_times *waits = &period->waits, *completions = &period->completions;
        double *values = period_values(results, i);
        values[METRIC_GANGS_SUBMITTED] = (double)period->submitted;
        values[METRIC_GANGS_COMPLETED] = (double)completions->served.count;
        values[METRIC_GANGS_NEVER_STARTED] = (double)period->never_started;
        values[METRIC_GANG_WAIT_MEAN] = seconds_if_any(waits, served_times_mean(waits));
        values[METRIC_GANG_WAIT_P99] = seconds_if_any(waits, served_times_quantile(waits, 0.99));
        values[METRIC_GANG_COMPLETION_MEAN] = seconds_if_any(completions, served_times_mean(completions));
        values[METRIC_GANG_COMPLETION_P99] = seconds_if_any(completions, served_times_quantile(completions, 0.99));
    }
}

void gang_times_free(struct gang_times *times)
{
    FOR_EACH (period, times->periods) {
        served_times_free(&period->waits);
        served_times_free(&period->completions);
    }
    vec_free(&times->periods);
}
