/* Loads variants, runs them on the same seeds, and records the runs as an experiment. An interrupted experiment
 * reuses its finished runs, so any study that repeats its steps exactly can be resumed. */
#pragma once

#include "scenario/loader.h"
#include "store/experiment.h"
#include "study/requirement.h"
#include "study/run_pool.h"

/* One version of a scenario, such as one scheduler configuration or one point of a sweep. */
struct variant {
    const char *name;
    const struct doc *settings;
    /* Maps each key that this variant changes to its value. May be NULL. */
    const struct doc *swept;
    const struct scenario *scenario;
    struct stored_variant measured; /* The metrics of its runs, in order of seed. */
};

typedef VEC(struct variant *) variant_array;

/* A range of consecutive seeds. */
struct seeds {
    uint64_t first;
    size_t count;
};

/* The share of the runs that one of several machines makes: every `count`-th run, starting at `index`. */
struct shard {
    size_t index, count;
};

struct experiment_runner {
    struct loader *loader;
    const struct warnings *warnings; /* Warnings that every loaded scenario starts with. */
    const char *command_line;
    struct run_pool run_pool;
    /* A list of metric names, stored for `podsim report`. May be NULL. */
    const struct doc *shown_metrics;
    /* If this is set, the answer says how the first variant differs from it. See study/change.h. */
    const struct scenario *before;
    struct shard shard; /* All zero means that this machine makes every run. */
    bool reuses_extender_runs;
    /* `has_retired_runs` is set if earlier runs were not reused because they called an extender. */
    bool has_begun, has_retired_runs;
    size_t runs_made, runs_resumed;
    variant_array variants;
    struct arena arena;
};

void experiment_runner_free(struct experiment_runner *runner);

/* Loads a variant from `settings`, with each key of the map `changes` applied on top. The runner owns the variant.
 * Returns NULL on an error. */
struct variant *experiment_runner_load(struct experiment_runner *runner, const char *name, const struct doc *settings,
                                       const struct doc *changes, struct error *err);

/* Mixes podsim's version and the variant's name, settings and input files into the hash `seed`. */
uint64_t variant_fingerprint(uint64_t seed, const struct variant *variant);

/* Starts an experiment, or resumes an unfinished one with the same command and fingerprint. */
void experiment_runner_begin(struct experiment_runner *runner, const char *command, uint64_t fingerprint,
                             size_t planned_runs);

/* Runs each variant on each seed, and appends the metrics to its `measured`. Returns false if the user interrupted
 * it or the store failed. */
bool experiment_runner_run(struct experiment_runner *runner, struct variant *const *variants, size_t count,
                           struct seeds seeds);

/* Returns false, with an error, if one of the variant's extenders never answered. A search cannot go on from such
 * results. */
bool experiment_runner_check_answered(const struct variant *variant, struct error *err);

/* Begins an experiment and runs all the loaded variants in it. */
bool experiment_runner_run_all(struct experiment_runner *runner, const char *command, struct seeds seeds,
                               requirement_list requirements);

/* Marks an experiment as finished even if it made fewer runs than planned, as a search may. `answer` is the JSON to
 * store with it, or NULL. */
void experiment_runner_conclude(struct experiment_runner *runner, int64_t experiment_id, const char *answer);
