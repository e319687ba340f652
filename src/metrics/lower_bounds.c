/* Works out from a run's unserved pods which of its metrics are only lower bounds, or have no bound. */
#include "metrics/lower_bounds.h"

#include <math.h>

#include "results/period.h"

/* A run from a database of format 1 counted only the pods that were never placed. */
double metrics_unserved(const struct metrics *metrics)
{
    const double *values = metrics->values;
    return (isnan(values[METRIC_PODS_UNSERVED]) ? values[METRIC_PODS_NEVER_PLACED] : values[METRIC_PODS_UNSERVED]) +
           metrics->pods_placed_elsewhere + fmax(values[METRIC_PODS_REFUSED], 0);
}

/* Returns the unserved share of the pods, jobs or gangs that the metric is about. */
static double unserved_share(const struct metrics *metrics, const struct metric_info *info)
{
    const double *values = metrics->values;
    double pods = metrics_unserved(metrics);
    if (info->population == OF_PODS && info->timing == TIMES_COMPLETIONS)
        return ratio(pods, pods + values[METRIC_PODS_COMPLETED]);
    if (info->population == OF_PODS)
        return pods == values[METRIC_PODS_UNSERVED] ? values[METRIC_PODS_UNSERVED_SHARE]
                                                    : ratio(pods, MAX(values[METRIC_PODS_SUBMITTED], pods));
    double jobs = fmax(values[METRIC_JOBS_UNSERVED], 0) + metrics->pods_placed_elsewhere;
    if (info->population == OF_JOBS)
        return ratio(jobs, jobs + values[METRIC_JOBS_COMPLETED]);
    double gangs = MIN(pods, values[METRIC_GANGS_NEVER_STARTED]);
    return ratio(gangs,
                 info->timing == TIMES_WAITS ? values[METRIC_GANGS_SUBMITTED] : gangs + values[METRIC_GANGS_COMPLETED]);
}

bool metric_is_unbounded(const struct metrics *metrics, enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    if (info->timing == TIMES_RECOVERIES)
        return metrics->values[METRIC_WORKLOADS_UNRECOVERED] > 0;
    if (info->timing == NOT_A_TIMING || !(metrics_unserved(metrics) > 0))
        return false;
    return info->quantile == 0 || unserved_share(metrics, info) > 1 - info->quantile + 1e-12;
}

bool metric_is_lower_bound(const struct metrics *metrics, enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    if (isnan(metrics->values[metric]))
        return false;
    /* A mean over the completed pods says nothing about the others, so it is not a bound. */
    if (info->timing == TIMES_COMPLETIONS && info->quantile == 0)
        return false;
    return metric_is_unbounded(metrics, metric) ||
           (info->timing == TIMES_WAITS && metrics->values[METRIC_PODS_CUT_OFF] > 0) ||
           (info->timing == TIMES_MAKESPAN && metrics->values[METRIC_JOBS_UNFINISHED] > 0);
}
