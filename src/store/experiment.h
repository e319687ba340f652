/* An experiment's finished runs, read back. */
#pragma once

#include "metrics/metric_table.h"
#include "metrics/trust.h"
#include "store/store.h"
#include "text/doc.h"

struct stored_run {
    int64_t id, seed;
    struct metrics metrics;
    VEC(struct metrics) slices;
};

struct stored_variant {
    const char *name;
    const struct doc *swept;     /* A map from each swept key to this variant's value. */
    VEC(struct stored_run) runs; /* By seed; never empty. */
    uint64_t workload;           /* Equal for variants that meet the same pods. */
};

struct experiment {
    struct store *store;
    int64_t id;
    const char *command, *command_line, *scenario, *created_at;
    const struct doc *answer;              /* The requirements, and what a search found. May be NULL. */
    int64_t search_id;                     /* The experiment with that search's candidates. */
    bool is_fill, is_scaled, is_generated; /* Whether the first run had --fill, or --load. */
    bool has_schedulers;                   /* Any run has several, or one that takes time. */
    bool is_autoscaled, has_tenants;       /* In any run. The second is whether the input has quotas or queues. */
    size_t planned_runs, run_count;
    VEC(struct stored_variant) variants; /* The first is the baseline. */
    size_t variants_left_out;            /* They still count as comparisons made. */
    struct warnings warnings;
    struct arena arena;
};

/* Zeroes choose the latest experiment that has a finished run, and all of its runs. */
struct experiment_choice {
    int64_t experiment_id, run_id;
};

/* Free the experiment whether or not this succeeds. */
bool experiment_load(struct store *store, struct experiment_choice choice, struct experiment *experiment,
                     struct error *err);
void experiment_free(struct experiment *experiment);

/* Forgets all but the first `count` variants. */
void experiment_keep_variants(struct experiment *experiment, size_t count);

/* Of any variant. */
size_t fewest_seeds(const struct experiment *experiment);

/* Over the variant's runs. */
double variant_mean(const struct stored_variant *variant, enum metric metric);
/* Of the variants' means; NaN if any is unknown. */
double largest_mean(const struct experiment *experiment, enum metric metric);
/* NaN only if all are unknown. */
double largest_known_mean(const struct experiment *experiment, enum metric metric);

/* The mean of metrics_unserved. */
double variant_unserved(const struct stored_variant *variant);
/* Whether an extender never answered, so that the runs are not those of the policy that was asked for. */
bool variant_lacks_policy(const struct stored_variant *variant);
/* On any seed; see metrics/trust.h. */
bool variant_is_unbounded(const struct stored_variant *variant, enum metric metric);
bool variant_is_lower_bound(const struct stored_variant *variant, enum metric metric);

struct metrics stored_metrics(struct store *store, int64_t run_id);
