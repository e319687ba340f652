#include "study/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

const char *const finding_names[] = {"untested", "same", "no clear difference", "better", "worse", "higher", "lower"};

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

/* Sums of the same amounts in another order differ in their last bits, which is no finding. */
static double subtract(double a, double b)
{
    return fabs(a - b) <= 1e-11 * fabs(b) ? 0 : a - b;
}

/* The variant's values less the baseline's, if there is one: one for each seed, or each slice's mean over the seeds. */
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
            const struct stored_run *twin = baseline ? &baseline->runs.items[other] : NULL;
            if (!twin || twin->seed == run->seed)
                vec_push(&values, subtract(value_in(run, metric, replication, slice),
                                           value_in(twin, metric, replication, slice)));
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

struct difference variants_differ(const struct experiment *experiment, const struct stored_variant *variant,
                                  const struct stored_variant *other, enum metric metric, enum replication replication)
{
    number_array values = collect(variant, other, metric, replication);
    double comparisons = MAX((double)(experiment->variants.count + experiment->variants_left_out) - 1, 1);
    struct difference difference = {interval_of(values.items, values.count, CONFIDENCE),
                                    interval_of(values.items, values.count, 1 - (1 - CONFIDENCE) / comparisons)};
    difference.finding = judge(difference.simultaneous, metric_infos[metric].direction);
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
