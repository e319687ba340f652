/* How long gangs wait until their minimum is up, and take until they are done. All zero is empty. */
#pragma once

#include "metrics/pod_result.h"
#include "results/period.h"

struct gang_times {
    VEC(struct period_gangs) periods;
};

/* A gang that never started has waited until `horizon_us`. */
void gang_times_note(struct gang_times *times, const struct scenario *scenario, const struct gang_run *run,
                     enum pod_result result, int64_t horizon_us);
void gang_times_report(const struct gang_times *times, const struct scenario *scenario, struct results *results);
void gang_times_free(struct gang_times *times);
