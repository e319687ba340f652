/* What the commands that simulate have in common. */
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
    struct doc *settings;  /* The scenario file with `overrides` laid over it. */
    struct doc *overrides; /* From the environment and the flags. */

    struct warnings warnings, printed;
    bool is_quiet;      /* Loading leaves the scenario's warnings for the command to print. */
    struct seeds seeds; /* The count is 0 if none was given. */
    limit_list limits;
    struct experiment_runner runner;
    struct progress_bar progress;
};

/* Call setup_end whether or not this succeeds. */
bool setup_begin(struct setup *setup, struct arguments *arguments, struct error *err);

/* For a command that has one variant: lays the scenario's first over the settings, unless --config replaces them.
 * Returns its name. */
const char *setup_take_first_variant(struct setup *setup, struct error *err);

/* Does that, and loads it. NULL on an error. */
struct variant *setup_load(struct setup *setup, struct error *err);

/* Prints the variants' warnings, opens the database, and starts to show progress and to listen for Ctrl-C. Do this
 * last, so that bad input leaves the database alone. */
bool setup_start_runs(struct setup *setup, size_t planned_runs, struct error *err);

/* Says how to resume if the runs are not `done`, and else reads the experiment back. Free it either way. */
bool setup_finish_runs(struct setup *setup, bool done, struct experiment *experiment, struct error *err);

/* Starts, makes and finishes an experiment of all the lab's variants on all seeds. */
bool setup_run_variants(struct setup *setup, struct experiment *experiment, struct error *err);

void setup_end(struct setup *setup, struct error *err);
