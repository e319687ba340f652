/* Finds the scheduler configuration and the version of Kubernetes that best explain a recording. */
#pragma once

#include "study/experiment_runner.h"
#include "study/inference/weight_search.h"

struct inferred_weight {
    const char *plugin;
    int32_t weight;
    struct weight_range range;
    bool is_untold; /* Any weight fits, apart perhaps from 0. */
};

/* Something that is chosen from a few values, such as the scoring strategy. */
struct inferred_choice {
    const char *value;
    LIST(const char *) fitting; /* The values that fit as well, this one included. */
};

struct inference {
    const char *obstacle; /* Why nothing could be inferred, or NULL. */
    struct inferred_choice strategy, version;
    struct inferred_choice percentage; /* percentageOfNodesToScore. Its value is NULL if that cannot matter. */
    LIST(struct inferred_weight) weights;
    /* Maps each scenario key in which the result departs from the given variant to its value. */
    const struct doc *changes;
    bool is_clearly_better; /* Than the given variant. */
    bool tells_direction;   /* The recording tells spreading from packing. */
};

/* The variant must have a recording. The result lasts as long as the runner, into which this loads further variants. */
struct inference infer(struct experiment_runner *runner, const struct variant *given);
