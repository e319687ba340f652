/* Steps away from a first guess in doubling strides until the answer is bracketed, then bisects. */
#include "study/capacity/line_search.h"

#include <math.h>

#include "study/capacity/losses.h"

enum { SHORT_LINE = 16, LARGEST_SIZE = NODE_LIMIT / 8, INDICATORS = 6 };

struct size_range {
    size_t min, max;
};

/* Returns the range of sizes to search. It starts at 1 or more if the cluster would otherwise have no node. */
static struct size_range size_range_of(const struct line *line)
{
    const struct planner *planner = line->planner;
    struct size_range range = {SIZE_MAX, 0};
    size_t others = 0;
    FOR_EACH (pool, planner->base->scenario->fleet->pools)
        others += pool->is_autoscaled ? pool->max_nodes : pool->count;
    for (size_t i = 0; i < planner->pools.count; i++) {
        const struct pool *pool = planner->pools.items[i];
        others +=
            (line->varying & bit(i) ? 0 : line->fixed.of[i]) - (pool->is_autoscaled ? pool->max_nodes : pool->count);
        if (line->varying & bit(i))
            range = (struct size_range){MIN(range.min, pool->min_nodes),
                                        MAX(range.max, MIN(pool->max_nodes, LARGEST_SIZE))};
    }
    range.max = line->max ? MIN(range.max, MAX(line->max, range.min)) : range.max;
    range.min = line->adds_to_fixed ? 0 : MIN(MAX(range.min, !others), range.max);
    return range;
}

const struct trial *line_trial(const struct line *line, size_t size)
{
    struct sizes sizes = line->fixed;
    FOR_EACH_BIT (i, line->varying)
        sizes.of[i] = CLAMP(size + (line->adds_to_fixed ? line->fixed.of[i] : 0),
                            line->planner->pools.items[i]->min_nodes, line->planner->pools.items[i]->max_nodes);
    return planner_trial(line->planner, sizes, line->load);
}

/* Whether the trial is clearly better than all earlier ones by at least one indicator. `best` holds the lowest value
 * of each indicator so far, and is updated. */
static bool is_progress(const struct trial *trial, double *best)
{
    const struct stored_variant *measured = &trial->variant->measured;
    /* The DaemonSet pods of new nodes dilute a mean or a share, so the totals stand in for those. */
    bool is_diluted = trial->unmet &&
                      (trial->unmet->metric == METRIC_WAIT_MEAN || trial->unmet->metric == METRIC_PODS_UNSERVED_SHARE);
    double own = trial->unmet && !is_diluted ? variant_mean(measured, trial->unmet->metric) : 0;
    const double indicators[INDICATORS] = {variant_mean(measured, METRIC_PODS_NEVER_PLACED),
                                           variant_unserved(measured),
                                           variant_mean(measured, METRIC_WAIT_MEAN) *
                                               variant_mean(measured, METRIC_PODS_SUBMITTED),
                                           variant_mean(measured, METRIC_UNAVAILABLE),
                                           !trial->unmet || trial->unmet->is_upper ? own : 1 / own,
                                           trial->fatal ? trial->fatal->pods_short_of_resources : INFINITY};
    bool is_better = false;
    for (size_t i = 0; i < INDICATORS; i++) {
        is_better |= indicators[i] < 0.99 * best[i];
        best[i] = MIN(best[i], indicators[i]);
    }
    return is_better;
}

const struct trial *line_search(const struct line *line, size_t guess)
{
    const struct planner *planner = line->planner;
    struct size_range range = size_range_of(line);
    double best[INDICATORS] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
    size_t high = CLAMP(guess, range.min, range.max), low = range.min, step = high / 16 + 1, helped_at = high;
    const struct trial *trial = NULL;
    bool has_failed = false;
    for (; !(trial = line_trial(line, high))->is_enough; step *= 2) {
        helped_at = is_progress(trial, best) ? high : helped_at;
        if (high == range.max || high > 2 * helped_at + zone_count(planner->base->scenario) + 1)
            return trial;
        low = high + 1;
        high = MIN(high + step, range.max);
        has_failed = true;
    }
    while (low < high && !planner->has_stopped) {
        size_t size = has_failed ? low + (high - low) / 2 : high - MIN(step, high - low);
        step *= 2;
        if (line_trial(line, size)->is_enough) {
            high = size;
        } else {
            low = size + 1;
            has_failed = true;
        }
    }
    return line_trial(line, high);
}

bool line_is_short(size_t size)
{
    return size <= SHORT_LINE;
}

void line_check_around(const struct line *line, size_t size, size_t reach)
{
    struct size_range range = size_range_of(line);
    for (size_t next = size;
         next > range.min && (size - next < reach || line_is_short(size)) && !line->planner->has_stopped; next--)
        size = line_trial(line, next - 1)->is_enough ? next - 1 : size;
    for (size_t next = size + 1; next < size + reach && next <= range.max; next++)
        line_trial(line, next);
}
