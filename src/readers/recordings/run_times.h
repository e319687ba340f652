/* Collects the run times of a recording's finished pods, to estimate those of the pods that it does not show
 * finishing. */
#pragma once

#include "model/recording.h"

/* All zero is empty. */
struct run_times {
    struct map by_similarity;
    VEC(struct run_time_pool *) pools;
};

void run_times_add(struct run_times *times, const struct recorded_pod *pod, int64_t duration_us);

/* Draws a run time of at least `min_us` from the finished pods that are most like `pod`. Returns TIME_NEVER if no pod
 * ran that long. The draw is part of the trace, so it does not change with the run's seed. */
int64_t run_times_draw(struct run_times *times, const struct recorded_pod *pod, int64_t min_us);

void run_times_free(struct run_times *times);
