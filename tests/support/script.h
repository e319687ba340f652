/* Changes a running world from a test, through the API that modules use. */
#pragma once

#include "support/workloads.h"

enum step_action { STEP_APPLY = 1, STEP_DELETE, STEP_LOOK };

struct step {
    enum step_action action;
    int64_t at_s;
    const char *kind;
    const char *text; /* A manifest with one object of the kind, or for STEP_LOOK the name of a waiting pod. */
};

#define APPLY(at_s, kind, manifest) \
    { \
        STEP_APPLY, at_s, kind, manifest \
    }
#define DELETE(at_s, kind, manifest) \
    { \
        STEP_DELETE, at_s, kind, manifest \
    }
#define LOOK(at_s, name) \
    { \
        STEP_LOOK, at_s, NULL, name \
    }

/* Runs the loaded scenario with these steps, which end with a row of zeroes. It runs both engines, and fails unless
 * they agree. Returns what each STEP_LOOK saw, as in "2 attempts, the last at 10, nominated to n; ". */
const char *trial_play_steps(struct trial *trial, const struct step *steps);

#define PLAY(...) trial_play_steps(TRIAL, (const struct step[]){__VA_ARGS__, {0}})

/* Runs the loaded scenario with one more module, on both engines, and fails unless their rows and metrics agree. The
 * fast engine runs last. */
void trial_play_with_module(struct trial *trial, const struct module *module, const void *settings);
