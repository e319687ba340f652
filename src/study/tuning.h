/* `podsim tune`: searches on the start of a trace, then tests the winner against the baseline on the rest of the
 * trace and on new seeds. */
#pragma once

#include "study/search.h"

struct tuning {
    /* The caller fills in the search's runner, objectives, requirements and seeds. */
    struct search search;
    const struct doc *ranges;
    size_t budget;
    double held_out_share;

    const struct doc *settings;
    int64_t cut_us; /* Where the held-out part starts; 0 if the trace cannot be cut. */
    struct seeds test_seeds;
    struct variant *baseline, *tuned;
    /* The tuned variant, or the baseline if the tuned one leaves more pods unserved in the test. */
    const struct variant *chosen;
    uint64_t fingerprint;
    bool meets_requirements;
};

/* Checks everything that can be checked without a run. */
bool tuning_prepare(struct tuning *tuning, struct error *err);

/* Runs the search and the test. Afterwards the runner's current experiment is the test, which holds the answer. */
bool tuning_run(struct tuning *tuning, struct error *err);
void tuning_free(struct tuning *tuning);
