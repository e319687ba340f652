/* Means with Student's t intervals, and what they say about one variant against another. */
#pragma once

#include "store/experiment.h"
#include "text/json_writer.h"

#define CONFIDENCE 0.95

/* The bounds are NaN for fewer than two values; everything is NaN if a value is unknown. */
struct interval {
    double mean, low, high;
};

/* As three keys of the open map. */
void interval_put(struct json *json, struct interval interval);

enum finding {
    FINDING_UNTESTED,
    FINDING_SAME,
    FINDING_UNCLEAR,
    FINDING_BETTER,
    FINDING_WORSE,
    FINDING_HIGHER,
    FINDING_LOWER,
    FINDING_NOT_COMPARABLE,    /* What would look like a gain may come from serving less. */
    FINDING_NOT_ACROSS_SLICES, /* It is clear across the seeds alone. */
    FINDING_COUNT
};
extern const char *const finding_names[];

/* What the values that make up an interval differ in. */
enum replication { ACROSS_SEEDS, ACROSS_SLICES };

struct difference {
    struct interval alone;
    struct interval simultaneous; /* Holds for all the experiment's variants at once, by Bonferroni's rule. */
    enum finding finding;         /* From the second. If there are slices, it is clear only if it is across them too. */
    enum finding announced;       /* For people: the same, but it tells when the slices are what makes it unclear. */
};

struct interval variant_interval(const struct stored_variant *variant, enum metric metric,
                                 enum replication replication);
/* Paired over the seeds that both have. */
struct difference variants_differ(const struct experiment *experiment, const struct stored_variant *variant,
                                  const struct stored_variant *other, enum metric metric, enum replication replication);
/* Whether the variant leaves more undone than the other, of the work whose times the metric is about. */
bool variant_serves_less(const struct stored_variant *variant, const struct stored_variant *other, enum metric metric);
/* Whether the variant has more pods than the other on the same workload, as its controllers had more to replace. */
bool variant_replaces_more(const struct stored_variant *variant, const struct stored_variant *other);
/* A controller's replacement is a new pod, whose clock starts at zero. Many of them pull a time by pod down without
 * helping anybody. This tells whether a gain in the metric could be due to that. */
bool variant_gains_by_replacing(const struct stored_variant *variant, const struct stored_variant *other,
                                enum metric metric);
/* From the experiment's baseline. */
struct difference variant_difference(const struct experiment *experiment, const struct stored_variant *variant,
                                     enum metric metric, enum replication replication);

struct crossed_pair {
    const struct stored_variant *variant, *peer;
};
typedef VEC(struct crossed_pair) crossed_pair_array;

/* Each variant with the first that has the same swept values. Empty unless some peer is another than the baseline.
 * The caller frees it. */
crossed_pair_array crossed_pairs(const struct experiment *experiment);

/* The number of slices, if all variants have the same. */
size_t experiment_slices(const struct experiment *experiment);
