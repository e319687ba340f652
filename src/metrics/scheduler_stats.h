/* Measures how busy an architecture's schedulers are, and how often their commits conflict. */
#pragma once

#include "results/period.h"

struct scheduler_stats {
    const struct scenario *scenario;
    VEC(struct scheduler_counts) counts_by_scheduler; /* By period, then by scheduler. */
};

void scheduler_stats_note(struct scheduler_stats *stats, const struct scheduler_work *work);
/* Call this after timeline_finish, because it needs the length of each period. */
void scheduler_stats_report(struct scheduler_stats *stats, struct results *results);
void scheduler_stats_free(struct scheduler_stats *stats);
