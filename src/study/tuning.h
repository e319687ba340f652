/* Tunes on the start of a trace, and tests the winner against the baseline on its end and on other seeds. */
#pragma once

#include "study/search.h"

struct tuning {
    struct search search; /* The caller fills in the lab, the settings, the objectives, the limits and the seeds. */
    const struct doc *ranges;
    size_t budget;
    double held_out_share;

    const struct doc *settings;
    int64_t cut_us; /* 0 if the trace cannot be cut. */
    struct seeds test_seeds;
    struct variant *baseline, *tuned;
    const struct variant *chosen; /* The tuned one, unless it leaves more unserved in the test. */
    uint64_t fingerprint;
    bool meets_limits;
};

/* Checks everything that can be checked without a run. */
bool tuning_prepare(struct tuning *tuning, struct error *err);
/* Leaves the test, with the answer, as the lab's experiment. */
bool tuning_run(struct tuning *tuning, struct error *err);
void tuning_free(struct tuning *tuning);
