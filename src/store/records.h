/* Writes experiments and runs. */
#pragma once

#include "results/results.h"
#include "store/store.h"
#include "world/scenario.h"

struct experiment_record {
    const char *command, *command_line;
    uint64_t fingerprint;
    size_t planned_runs;
};

/* These go between store_begin and store_commit. An unfinished experiment with the same command and fingerprint is
 * taken up again. `swept` is a JSON map from keys to the variant's values. */
int64_t record_experiment(struct store *store, const struct experiment_record *experiment);
/* Gives the earlier experiments with this fingerprint another, so that they are neither resumed nor merged with the
 * next one. Returns whether there were any. */
bool record_retirement(struct store *store, uint64_t fingerprint);
void record_variant(struct store *store, int64_t experiment_id, const char *name, const char *swept);

void record_answer(struct store *store, int64_t experiment_id, const char *answer);
void record_conclusion(struct store *store, int64_t experiment_id);
/* So does this. It adds the run as interrupted, or finds an earlier try at it, and returns its id. */
int64_t record_run_start(struct store *store, int64_t experiment_id, const struct scenario *scenario, uint64_t seed);

/* Commits the results, and the run as complete. */
bool record_run_end(struct store *store, int64_t run_id, const struct scenario *scenario,
                    const struct results *results);

/* The run's id, or 0 if it has not been made. */
int64_t record_finished_run(struct store *store, int64_t experiment_id, const char *variant, uint64_t seed);
