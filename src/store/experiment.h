/* An experiment's finished runs, as they are read back from the database. */
#pragma once

#include "metrics/lower_bounds.h"
#include "metrics/metric_table.h"
#include "store/store.h"
#include "text/doc.h"

/* A workload whose pods the API server refused. */
struct stored_refusal {
    const char *workload, *reason;
    int64_t pods, most; /* How many it lacked at the end, and at worst. */
    bool was_in_dump;
};

struct stored_run {
    int64_t id, seed;
    struct metrics metrics;
    VEC(struct metrics) slices;
    LIST(struct stored_refusal) refusals; /* Those that count against the run come first, the largest first. */
};

struct stored_variant {
    const char *name;
    const struct doc *swept;     /* A map from each swept key to this variant's value. */
    VEC(struct stored_run) runs; /* By seed; never empty. */
    /* The version of Kubernetes that was followed, and the one that was stated if podsim does not know it. Either may
     * be NULL. */
    const char *kubernetes, *unknown_kubernetes;
    uint64_t workload; /* A hash that is equal for variants that get the same pods. */
};

struct experiment {
    struct store *store;
    int64_t id;
    const char *command, *command_line, *scenario, *created_at;
    const struct doc *answer;              /* The requirements, and what a search found. May be NULL. */
    int64_t search_id;                     /* The experiment that holds that search's candidates. */
    bool is_fill, is_scaled, is_generated; /* The first run had --fill; --load; a generated workload. */
    bool has_schedulers;                   /* Some run has several schedulers, or one that takes time. */
    bool is_autoscaled, has_tenants;       /* Some run has an autoscaler; some run has quotas or queues. */
    bool asks_who_pays;                    /* The first run had --cost-by. */
    size_t planned_runs, run_count;
    VEC(struct stored_variant) variants; /* The first is the baseline. */
    size_t variants_left_out; /* Dropped by experiment_keep_variants. They still count as comparisons made. */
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

/* Returns the smallest number of runs that any variant has. */
size_t fewest_seeds(const struct experiment *experiment);

/* Returns the metric's mean over the variant's runs. */
double variant_mean(const struct stored_variant *variant, enum metric metric);
/* Returns the largest of the variants' means, or NaN if any of them is unknown. */
double largest_mean(const struct experiment *experiment, enum metric metric);
/* Returns the largest of the variants' known means, or NaN if all are unknown. */
double largest_known_mean(const struct experiment *experiment, enum metric metric);

/* Returns the mean of metrics_unserved over the variant's runs. */
double variant_unserved(const struct stored_variant *variant);
/* Returns the run in which the API server refused the most pods. */
const struct stored_run *variant_most_refused(const struct stored_variant *variant);
/* Whether an extender never answered, so that the runs are not those of the policy that was asked for. */
bool variant_lacks_policy(const struct stored_variant *variant);
/* These two say whether the same holds for any of the variant's runs; see metrics/lower_bounds.h. */
bool variant_is_unbounded(const struct stored_variant *variant, enum metric metric);
bool variant_is_lower_bound(const struct stored_variant *variant, enum metric metric);

/* Reads one run's metrics. Those that the database lacks are NaN. */
struct metrics stored_metrics(struct store *store, int64_t run_id);
/* Reads the refusals of a run that has its id and its metrics. */
void stored_run_load_refusals(struct store *store, struct arena *arena, struct stored_run *run);
