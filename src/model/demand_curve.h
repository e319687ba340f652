/* The total load on all of a workload's pods over time, as a step function: each value holds until the next point. */
#pragma once

#include <math.h>

#include "base/clock.h"
#include "model/catalog.h"

struct demand_point {
    int64_t time_us;
    double milli;
};

struct demand_curve {
    symbol metric;                    /* "cpu", "memory", or a custom metric's name. */
    LIST(struct demand_point) points; /* Never empty. The first value also holds before its time. */
};

typedef LIST(struct demand_curve) demand_curves;

/* Returns the curve for a metric, or NULL if there is none. */
static inline const struct demand_curve *demand_curve_of(demand_curves curves, const char *metric)
{
    FOR_EACH (curve, curves)
        if (g_str_equal(curve->metric, metric))
            return curve;
    return NULL;
}

/* Returns the demand at `time_us`, multiplied by `load`. `*place` is the caller's cursor into the points. It starts
 * at 0 and only moves forward, so the times of successive calls must not decrease. */
static inline double demand_curve_at(const struct demand_curve *curve, size_t *place, int64_t time_us, double load)
{
    while (*place + 1 < curve->points.count && curve->points.items[*place + 1].time_us <= time_us)
        ++*place;
    return round(curve->points.items[*place].milli * load);
}

/* Returns when the demand next changes after the point at this cursor, or TIME_NEVER. */
static inline int64_t demand_curve_next_us(const struct demand_curve *curve, size_t place)
{
    return place + 1 < curve->points.count ? curve->points.items[place + 1].time_us : TIME_NEVER;
}
