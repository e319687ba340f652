/* Means and quantiles of times, where some of the pods or jobs were never served. */
#include "metrics/served_times.h"

#include <glib.h>

#define SHORTEST_RUN_US (10 * SECOND_US)

void served_times_add_unserved(struct served_times *times, int64_t so_far)
{
    histogram_add(&times->so_far, so_far);
    times->unserved++;
}

double served_times_mean(const struct served_times *times)
{
    uint64_t count = times->served.count + times->so_far.count;
    return count ? (times->served.sum + times->so_far.sum) / (double)count : 0;
}

double served_times_largest(const struct served_times *times)
{
    return (double)MAX(times->served.largest, times->so_far.largest);
}

double served_times_quantile(const struct served_times *times, double fraction)
{
    if (!times->unserved)
        return histogram_quantile(&times->served, fraction);
    double served = (double)times->served.count, rank = fraction * (served + (double)times->unserved);
    if (rank <= served * (1 + 1e-14))
        return histogram_quantile(&times->served, MIN(rank / served, 1));
    /* The rank is that of an unserved one. The longest served time would be a lower bound too, but it would depend
     * on a single straggler. */
    return MAX(histogram_quantile(&times->served, fraction),
               histogram_quantile(&times->so_far, (rank - served) / (double)times->unserved));
}

void served_times_free(struct served_times *times)
{
    histogram_free(&times->served);
    histogram_free(&times->so_far);
}

int64_t bounded_slowdown(int64_t completion_us, int64_t run_time_us)
{
    return (int64_t)(MAX((double)completion_us / (double)MAX(run_time_us, SHORTEST_RUN_US), 1) * SLOWDOWN_SCALE + 0.5);
}
