/* A period is a part of a run that gets metrics of its own. Period 0 is the window without the warm-up, and any
 * slices follow it. */
#pragma once

#include "results/results.h"
#include "world/world.h"

struct period {
    /* Period 0 and the last slice have no end, so that they include what happens to their pods after the window. */
    int64_t from_us, to_us;
};

static inline size_t period_count(const struct scenario *scenario)
{
    return 1 + scenario->slice_starts_us.count;
}

static inline struct period period_at(const struct scenario *scenario, size_t index)
{
    const int64_t *starts = scenario->slice_starts_us.items;
    if (!index)
        return (struct period){scenario->warmup_us, TIME_NEVER};
    return (struct period){starts[index - 1], index < scenario->slice_starts_us.count ? starts[index] : TIME_NEVER};
}

static inline bool period_holds(struct period period, int64_t time_us)
{
    return time_us >= period.from_us && time_us < period.to_us;
}

/* Returns the period's array of metrics. */
static inline double *period_values(struct results *results, size_t index)
{
    return index ? results->slices.items[index - 1].values : results->metrics.values;
}

/* Returns 0 if the whole is 0. */
static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static inline double to_hours(double time_us)
{
    return time_us / (double)HOUR_US;
}
