/* Measures how long gangs wait until their minimum of pods is up, and how long they take to complete. */
#pragma once

#include "metrics/pod_result.h"
#include "results/period.h"

/* All zero is empty. */
struct gang_times {
    VEC(struct period_gangs) periods;
};

/* Call this when a gang has ended. A gang that never started counts as having waited until `horizon_us`. */
void gang_times_note(struct gang_times *times, const struct scenario *scenario, const struct gang_run *run,
                     enum pod_result result, int64_t horizon_us);
void gang_times_report(const struct gang_times *times, const struct scenario *scenario, struct results *results);
void gang_times_free(struct gang_times *times);
