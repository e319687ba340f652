/* Shared by the commands that load a scenario: their flags, and the steps from the command line to finished runs. */
#pragma once

#include "cli/commands.h"
#include "cli/progress.h"
#include "study/requirement.h"

extern const struct flag input_flags[], simulating_flags[], running_flags[];

#define CONFIG_FLAG \
    { \
        "--config", "PATH", "a scheduler configuration, Policy or preset; see 'podsim plugins'", "config" \
    }

#define PLUGIN_FLAG \
    { \
        "--plugin", "FILE", "load a plugin of your own from a shared library", NULL, true \
    }

struct setup {
    struct arguments *arguments;
    struct doc *settings;  /* The scenario file with `overrides` applied. */
    struct doc *overrides; /* Settings from the environment and the flags. */

    struct warnings warnings, printed;
    /* If set, the scenario's warnings are left for the command to print. */
    bool is_quiet;
    struct seeds seeds; /* The count is 0 if none was given. */
    requirement_list requirements;
    struct experiment_runner runner;
    struct progress_bar progress;
};

/* Reads the scenario file, the environment and the flags. Call setup_end whether or not this succeeds. */
bool setup_begin(struct setup *setup, struct arguments *arguments, struct error *err);

/* For a command that runs one variant. Applies the scenario's first variant to the settings, unless --config
 * replaces the variants. Returns the variant's name. */
const char *setup_take_first_variant(struct setup *setup, struct error *err);

/* Calls setup_take_first_variant, and loads the result. Returns NULL on an error. */
struct variant *setup_load(struct setup *setup, struct error *err);

/* Prints the variants' warnings, opens the database, and starts showing progress and listening for Ctrl-C. Call this
 * after all other checks, so that bad input leaves the database untouched. */
bool setup_start_runs(struct setup *setup, size_t planned_runs, struct error *err);

/* If the runs are `done`, reads the experiment back from the database. Otherwise it says how to resume, and returns
 * false. Free the experiment in either case. */
bool setup_finish_runs(struct setup *setup, bool done, struct experiment *experiment, struct error *err);

/* Runs all the loaded variants on all seeds, between setup_start_runs and setup_finish_runs. */
bool setup_run_variants(struct setup *setup, struct experiment *experiment, struct error *err);

void setup_end(struct setup *setup, struct error *err);
