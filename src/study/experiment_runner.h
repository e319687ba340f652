/* Loads variants, runs them on common seeds, and records the runs as an experiment. An experiment that was cut short
 * is taken up again, so any study that repeats its steps exactly can resume. */
#pragma once

#include "scenario/loader.h"
#include "store/experiment.h"
#include "study/requirement.h"
#include "study/run_pool.h"

struct variant {
    const char *name;
    const struct doc *settings;
    const struct doc *swept; /* A map from the keys that set it apart to their values; may be NULL. */
    const struct scenario *scenario;
    struct stored_variant measured; /* Its runs' metrics, by seed. */
};

typedef VEC(struct variant *) variant_array;

struct seeds {
    uint64_t first;
    size_t count;
};

/* The share of the runs that one of several machines makes. */
struct shard {
    size_t index, count;
};

struct experiment_runner {
    struct loader *loader;
    const struct warnings *warnings; /* Every scenario begins with these. */
    const char *command_line;
    struct run_pool pool_of_runs;
    const struct doc *shown_metrics; /* A list of names, kept for the experiment's report. May be NULL. */
    struct shard shard;              /* All zero makes every run. */
    bool reuses_extender_runs;
    bool has_begun, has_retired_runs; /* The second: earlier runs were not reused, as they called an extender. */
    size_t runs_made, runs_resumed;
    variant_array variants;
    struct arena arena;
};

void experiment_runner_free(struct experiment_runner *runner);

/* Adds a variant whose settings are these with each key of the map `changes` set. It lasts as long as the lab. NULL on
 * an error. */
struct variant *experiment_runner_load(struct experiment_runner *runner, const char *name, const struct doc *settings,
                                       const struct doc *changes, struct error *err);

/* Covers podsim's version, and the variant's name, settings and files. */
uint64_t variant_fingerprint(uint64_t seed, const struct variant *variant);

/* Starts an experiment, or resumes an unfinished one with the same command and fingerprint. */
void experiment_runner_begin(struct experiment_runner *runner, const char *command, uint64_t fingerprint,
                             size_t planned_runs);
/* Returns false if it was interrupted, or the store failed. */
bool experiment_runner_run(struct experiment_runner *runner, struct variant *const *variants, size_t count,
                           struct seeds seeds);
/* For a search, which cannot go on with a policy that never answered. Returns false, with an error, if this one did
 * not. */
bool experiment_runner_check_answered(const struct variant *variant, struct error *err);
/* Begins an experiment of all the lab's variants, and runs it. */
bool experiment_runner_run_all(struct experiment_runner *runner, const char *command, struct seeds seeds,
                               limit_list limits);

/* For a search, which may need fewer runs than planned. `answer` is JSON, or NULL. */
void experiment_runner_conclude(struct experiment_runner *runner, int64_t experiment_id, const char *answer);
