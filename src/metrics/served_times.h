/* The waits, completion times or slowdowns of some pods or jobs, of which some may be unserved. All zero is empty. */
#pragma once

#include "base/clock.h"
#include "base/histogram.h"

/* Slowdowns are kept as whole numbers, in millionths. */
#define SLOWDOWN_SCALE 1e6

struct served_times {
    struct histogram served;
    struct histogram so_far; /* Of the unserved ones that have a time, such as a wait until the window's end. */
    uint64_t unserved;       /* With or without a time. */
};

void served_times_add_unserved(struct served_times *times, int64_t so_far);
/* Of all that have a time. */
double served_times_mean(const struct served_times *times);
double served_times_largest(const struct served_times *times);
/* The unserved ones rank last, as if they waited for ever. If the rank is one of theirs, this is a lower bound. */
double served_times_quantile(const struct served_times *times, double fraction);
void served_times_free(struct served_times *times);

/* Bounded slowdown counts a run time under 10 s as 10 s, or the shortest jobs would swamp the mean. */
int64_t bounded_slowdown(int64_t completion_us, int64_t run_time_us);
