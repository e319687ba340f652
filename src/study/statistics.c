/* Computes confidence intervals, and decides whether a difference between two variants is a finding. */
#include "study/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

const char *const finding_names[] = {"untested", "same",           "no clear difference",
                                     "better",   "worse",          "higher",
                                     "lower",    "not comparable", "not clear across slices"};

typedef VEC(double) number_array;

static struct interval interval_of(const double *values, size_t count, double confidence)
{
    double mean = count ? gsl_stats_mean(values, 1, count) : NAN;
    double margin = count < 2 ? NAN
                              : gsl_cdf_tdist_Qinv((1 - confidence) / 2, (double)count - 1) *
                                    gsl_stats_sd_m(values, 1, count, mean) / sqrt((double)count);
    return (struct interval){mean, mean - margin, mean + margin};
}

void interval_put(struct json *json, struct interval interval)
{
    json_number(json, "mean", interval.mean);
    json_number(json, "low", interval.low);
    json_number(json, "high", interval.high);
}

static double value_in(const struct stored_run *run, enum metric metric, enum replication replication, size_t slice)
{
    if (!run)
        return 0;
    return replication == ACROSS_SEEDS ? run->metrics.values[metric]
           : slice < run->slices.count ? run->slices.items[slice].values[metric]
                                       : NAN;
}

/* Treats a tiny difference as zero. Sums of the same amounts in another order differ in their last bits, and that
 * must not become a finding. */
static double subtract(double a, double b)
{
    return fabs(a - b) <= 1e-11 * fabs(b) ? 0 : a - b;
}

/* Returns the variant's values, minus those of `baseline` unless that is NULL. There is one value for each seed, or
 * one for each slice, which is then a mean over the seeds. */
static number_array collect(const struct stored_variant *variant, const struct stored_variant *baseline,
                            enum metric metric, enum replication replication)
{
    number_array values = {0};
    size_t slices = replication == ACROSS_SEEDS ? 1 : variant->runs.items[0].slices.count;
    for (size_t slice = 0; slice < slices; slice++) {
        size_t first = values.count, other = 0;
        FOR_EACH (run, variant->runs) {
            while (baseline && other + 1 < baseline->runs.count && baseline->runs.items[other].seed < run->seed)
                other++;
            const struct stored_run *paired = baseline ? &baseline->runs.items[other] : NULL;
            if (!paired || paired->seed == run->seed)
                vec_push(&values, subtract(value_in(run, metric, replication, slice),
                                           value_in(paired, metric, replication, slice)));
        }
        if (replication == ACROSS_SLICES && values.count > first) {
            values.items[first] = gsl_stats_mean(values.items + first, 1, values.count - first);
            values.count = first + 1;
        }
    }
    return values;
}

struct interval variant_interval(const struct stored_variant *variant, enum metric metric, enum replication replication)
{
    number_array values = collect(variant, NULL, metric, replication);
    struct interval interval = interval_of(values.items, values.count, CONFIDENCE);
    vec_free(&values);
    return interval;
}

static enum finding judge(struct interval difference, enum direction direction)
{
    if (isnan(difference.low))
        return FINDING_UNTESTED;
    if (difference.low <= 0 && difference.high >= 0)
        return difference.low == difference.high ? FINDING_SAME : FINDING_UNCLEAR;
    if (direction == NEITHER_IS_BETTER)
        return difference.mean > 0 ? FINDING_HIGHER : FINDING_LOWER;
    return difference.mean * direction > 0 ? FINDING_BETTER : FINDING_WORSE;
}

/* Returns the variant's metric minus the other's, summed over the seeds that both have. */
static double excess_of(const struct stored_variant *variant, const struct stored_variant *other, enum metric metric)
{
    double excess = 0;
    size_t at = 0;
    FOR_EACH (run, variant->runs) {
        while (at + 1 < other->runs.count && other->runs.items[at].seed < run->seed)
            at++;
        const struct metrics *own = &run->metrics, *paired = &other->runs.items[at].metrics;
        if (other->runs.items[at].seed == run->seed)
            excess += metric == METRIC_PODS_UNSERVED ? metrics_unserved(own) - metrics_unserved(paired)
                                                     : own->values[metric] - paired->values[metric];
    }
    return excess;
}

bool variant_serves_less(const struct stored_variant *variant, const struct stored_variant *other, enum metric metric)
{
    enum timing timing = metric_info(metric)->timing;
    if (timing == NOT_A_TIMING)
        return false;
    if (timing == TIMES_RECOVERIES)
        return excess_of(variant, other, METRIC_WORKLOADS_UNRECOVERED) > 0;
    return excess_of(variant, other, METRIC_PODS_UNSERVED) > 0 ||
           (timing != TIMES_WAITS && excess_of(variant, other, METRIC_JOBS_UNFINISHED) > 0);
}

bool variant_replaces_more(const struct stored_variant *variant, const struct stored_variant *other)
{
    double disruptions = excess_of(variant, other, METRIC_PREEMPTIONS) + excess_of(variant, other, METRIC_EVICTIONS) +
                         excess_of(variant, other, METRIC_PODS_LOST);
    return variant->workload == other->workload && disruptions > 0 &&
           excess_of(variant, other, METRIC_PODS_SUBMITTED) > 0;
}

static double total_wait_s(const struct stored_variant *variant)
{
    return variant_mean(variant, METRIC_WAIT_MEAN) * variant_mean(variant, METRIC_PODS_SUBMITTED);
}

bool variant_gains_by_replacing(const struct stored_variant *variant, const struct stored_variant *other,
                                enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    if (info->population != OF_PODS || metric == METRIC_WAIT_MAX || metric == METRIC_DISPLACED_WAIT)
        return false;
    return (info->timing == TIMES_COMPLETIONS ||
            (info->timing == TIMES_WAITS && total_wait_s(variant) >= total_wait_s(other) * (1 - 1e-9))) &&
           variant_replaces_more(variant, other);
}

/* Whether the finding can stand. A variant that serves less may still be found worse, because it is worse even
 * though the unserved work counts in its favour. */
static bool are_comparable(const struct stored_variant *variant, const struct stored_variant *other, enum metric metric,
                           enum finding finding)
{
    /* A total grows with the window, so different workloads need windows of the same length. If the same workload
     * takes longer, as a batch may, the variant itself is the cause and the totals are comparable. */
    if (metric_info(metric)->summation != NOT_A_TOTAL && metric != METRIC_WINDOW &&
        variant->workload != other->workload && fabs(excess_of(variant, other, METRIC_WINDOW)) > 1e-6)
        return false;
    if (variant != other && (variant_lacks_policy(variant) || variant_lacks_policy(other)))
        return false;
    if ((finding == FINDING_BETTER && variant_gains_by_replacing(variant, other, metric)) ||
        (finding == FINDING_WORSE && variant_gains_by_replacing(other, variant, metric)))
        return false;
    return (finding == FINDING_WORSE || !variant_serves_less(variant, other, metric)) &&
           (finding == FINDING_BETTER || !variant_serves_less(other, variant, metric));
}

struct difference variants_differ(const struct experiment *experiment, const struct stored_variant *variant,
                                  const struct stored_variant *other, enum metric metric, enum replication replication)
{
    number_array values = collect(variant, other, metric, replication);
    double comparisons = MAX((double)(experiment->variants.count + experiment->variants_left_out) - 1, 1);
    struct difference difference = {interval_of(values.items, values.count, CONFIDENCE),
                                    interval_of(values.items, values.count, 1 - (1 - CONFIDENCE) / comparisons)};
    difference.finding = judge(difference.simultaneous, metric_info(metric)->direction);
    if (!are_comparable(variant, other, metric, difference.finding))
        difference.finding = FINDING_NOT_COMPARABLE;
    bool is_clear = difference.finding >= FINDING_BETTER && difference.finding <= FINDING_LOWER;
    bool has_slices = replication == ACROSS_SEEDS && variant->runs.items[0].slices.count &&
                      !metric_info(metric)->is_whole_run &&
                      variant->runs.items[0].slices.count == other->runs.items[0].slices.count;
    difference.displayed =
        is_clear && has_slices &&
                variants_differ(experiment, variant, other, metric, ACROSS_SLICES).finding != difference.finding
            ? FINDING_NOT_ACROSS_SLICES
            : difference.finding;
    difference.finding = difference.displayed == FINDING_NOT_ACROSS_SLICES ? FINDING_UNCLEAR : difference.finding;
    vec_free(&values);
    return difference;
}

struct difference variant_difference(const struct experiment *experiment, const struct stored_variant *variant,
                                     enum metric metric, enum replication replication)
{
    return variants_differ(experiment, variant, experiment->variants.items, metric, replication);
}

crossed_pair_array crossed_pairs(const struct experiment *experiment)
{
    g_autoptr(GHashTable) peers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    crossed_pair_array pairs = {0};
    bool is_crossed = false;
    FOR_EACH (variant, experiment->variants) {
        g_autofree char *values = doc_as_pairs(variant->swept);
        const struct stored_variant *peer = g_hash_table_lookup(peers, values);
        if (peer)
            vec_push(&pairs, (struct crossed_pair){variant, peer});
        else
            g_hash_table_insert(peers, g_steal_pointer(&values), variant);
        is_crossed |= peer && peer != experiment->variants.items;
    }
    pairs.count = is_crossed ? pairs.count : 0;
    return pairs;
}

size_t experiment_slices(const struct experiment *experiment)
{
    size_t count = experiment->variants.items[0].runs.items[0].slices.count;
    FOR_EACH (variant, experiment->variants)
        if (variant->runs.items[0].slices.count != count)
            return 0;
    return count;
}
