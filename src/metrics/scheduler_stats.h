/* The time that an architecture's schedulers spend, and how their commits fare. */
#pragma once

#include "results/period.h"

struct scheduler_stats {
    const struct scenario *scenario;
    VEC(struct scheduler_counts) counts_by_scheduler; /* By period, then by scheduler. */
};

void scheduler_stats_note(struct scheduler_stats *scheduler_stats, const struct scheduler_work *work);
/* After the timeline's report. */
void scheduler_stats_report(struct scheduler_stats *scheduler_stats, struct results *results);
void scheduler_stats_free(struct scheduler_stats *scheduler_stats);
