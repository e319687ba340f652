/* What the commands that simulate have in common. */
#pragma once

#include "cli/commands.h"
#include "input/loader.h"
#include "study/runner.h"

extern const struct flag scenario_flags[], running_flags[];

#define CONFIG_FLAG \
    { \
        "--config", "PATH", "a scheduler configuration, Policy or preset; see 'podsim plugins'", "config" \
    }

struct setup {
    struct arguments *arguments;
    struct doc *settings;  /* The scenario file with `overrides` laid over it. */
    struct doc *overrides; /* From the environment and the flags. */
    struct loader *loader;
    struct notices notices, printed;
    uint64_t first_seed;
    size_t seeds;
    struct runner runner;
    int64_t started_us, shown_us;
};

/* Call setup_end whether or not this succeeds. */
bool setup_begin(struct setup *setup, struct arguments *arguments, struct error *err);

/* Loads a scenario and prints its warnings. NULL on an error. */
const struct scenario *setup_load(struct setup *setup, const struct doc *settings, const char *variant,
                                  struct error *err);

/* What the settings' configuration is called. */
const char *setup_variant_name(struct setup *setup, const struct doc *config);

/* Opens the database and gets the runner ready. Do this last, so that bad input leaves the database alone. */
bool setup_open_store(struct setup *setup, struct error *err);

/* Shows progress on a terminal, and stops at Ctrl-C. Returns whether all jobs are done. */
bool setup_run(struct setup *setup, job_array *jobs);

void setup_end(struct setup *setup, struct error *err);
