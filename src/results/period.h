/* The stretches of a run that get metrics of their own: first the window less the warm-up, then any slices. */
#pragma once

#include "results/results.h"
#include "world/world.h"

struct period {
    int64_t from_us, to_us; /* The window's last period has no end, for what happens to its pods while they drain. */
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

static inline double *period_values(struct results *results, size_t index)
{
    return index ? results->slices.items[index - 1].values : results->metrics.values;
}

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static inline double to_hours(double time_us)
{
    return time_us / (double)HOUR_US;
}
