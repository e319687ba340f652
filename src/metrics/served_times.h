/* A distribution of waits, completion times or slowdowns, in which some of the pods or jobs may be unserved. */
#pragma once

#include "base/clock.h"
#include "base/histogram.h"

/* Slowdowns are kept as whole numbers, in millionths. */
#define SLOWDOWN_SCALE 1e6

/* All zero is empty. */
struct served_times {
    struct histogram served;
    /* The times of the unserved ones that have one, such as a wait until the window's end. */
    struct histogram so_far;
    uint64_t unserved; /* Counts all the unserved ones, with or without a time. */
};

void served_times_add_unserved(struct served_times *times, int64_t so_far);
/* The mean and the largest are over all that have a time, served or not. */
double served_times_mean(const struct served_times *times);
double served_times_largest(const struct served_times *times);
/* The unserved ones rank last, as if they waited for ever. If the quantile falls among them, the result is a lower
 * bound. */
double served_times_quantile(const struct served_times *times, double fraction);
void served_times_free(struct served_times *times);

/* Returns the slowdown times SLOWDOWN_SCALE. A run time under 10 s counts as 10 s, because otherwise the shortest
 * jobs would swamp the mean. */
int64_t bounded_slowdown(int64_t completion_us, int64_t run_time_us);
