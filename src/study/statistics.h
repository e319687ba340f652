/* Means with Student's t confidence intervals, and paired comparisons of one variant with another. */
#pragma once

#include "store/experiment.h"
#include "text/json_writer.h"

#define CONFIDENCE 0.95

/* A mean and its confidence interval. The bounds are NaN if there are fewer than two values, and all three fields
 * are NaN if any value is unknown. */
struct interval {
    double mean, low, high;
};

/* Writes the keys "mean", "low" and "high" into the open JSON map. */
void interval_put(struct json *json, struct interval interval);

/* What a comparison of two variants concludes about one metric. */
enum finding {
    FINDING_UNTESTED,
    FINDING_SAME,
    FINDING_UNCLEAR,
    FINDING_BETTER,
    FINDING_WORSE,
    FINDING_HIGHER,
    FINDING_LOWER,
    FINDING_NOT_COMPARABLE,    /* An apparent gain may come from serving less work. */
    FINDING_NOT_ACROSS_SLICES, /* Clear across the seeds, but not across the slices. */
    FINDING_COUNT
};
extern const char *const finding_names[];

/* Whether an interval is computed from one value for each seed, or one for each time slice of the trace. */
enum replication { ACROSS_SEEDS, ACROSS_SLICES };

struct difference {
    struct interval individual; /* The interval for this comparison taken by itself. */
    /* Widened by Bonferroni's correction, so that it holds for all the experiment's variants at once. */
    struct interval simultaneous;
    /* Based on `simultaneous`. If the runs have slices, a difference is clear only if it is clear across them too. */
    enum finding finding;
    /* The finding to show to people. It equals `finding`, except that it is FINDING_NOT_ACROSS_SLICES if only the
     * slices make the difference unclear. */
    enum finding displayed;
};

struct interval variant_interval(const struct stored_variant *variant, enum metric metric,
                                 enum replication replication);

/* Returns `variant` minus `other`, paired over the seeds that both have. */
struct difference variants_differ(const struct experiment *experiment, const struct stored_variant *variant,
                                  const struct stored_variant *other, enum metric metric, enum replication replication);

/* Whether the variant leaves more work undone than the other. Only the work that the metric times is counted, so
 * this is false for a metric that is not a time. */
bool variant_serves_less(const struct stored_variant *variant, const struct stored_variant *other, enum metric metric);

/* Whether the variant has more pods than the other on the same workload, because its controllers had to replace
 * more. */
bool variant_replaces_more(const struct stored_variant *variant, const struct stored_variant *other);

/* Whether a gain in the metric could be due to replaced pods alone. A controller's replacement is a new pod whose
 * clock starts at zero, so many replacements lower a per-pod time without helping anybody. */
bool variant_gains_by_replacing(const struct stored_variant *variant, const struct stored_variant *other,
                                enum metric metric);

/* Compares the variant with the experiment's baseline, as variants_differ does. */
struct difference variant_difference(const struct experiment *experiment, const struct stored_variant *variant,
                                     enum metric metric, enum replication replication);

/* When several variants are crossed with a sweep, a variant's peer is the first variant with the same swept values. */
struct crossed_pair {
    const struct stored_variant *variant, *peer;
};
typedef VEC(struct crossed_pair) crossed_pair_array;

/* Pairs each variant with its peer. The result is empty if every peer is the baseline, because the usual comparison
 * covers that. The caller frees it. */
crossed_pair_array crossed_pairs(const struct experiment *experiment);

/* Returns the number of time slices in each run, or 0 if the variants differ in it. */
size_t experiment_slices(const struct experiment *experiment);
