/* The run times of a recording's finished pods, for those whose own it does not show. */
#pragma once

#include "model/recording.h"

/* All zero is empty. */
struct run_times {
    struct map by_likeness;
    VEC(struct run_time_pool *) pools;
};

void run_times_add(struct run_times *times, const struct recorded_pod *pod, int64_t duration_us);

/* From the pods most like it that ran for at least `least_us`; TIME_NEVER if there are none. The draw is part of the
 * trace: it does not change with the seed. */
int64_t run_times_draw(struct run_times *times, const struct recorded_pod *pod, int64_t least_us);

void run_times_free(struct run_times *times);
