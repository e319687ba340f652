/* Adds up each scheduler's busy time, commits and conflicts, for each period. */
#include "metrics/scheduler_stats.h"

struct scheduler_counts {
    double busy_us;
    uint64_t commits, conflicts, pods_placed, pods_refused;
};

static struct scheduler_counts *counts_of(struct scheduler_stats *stats, size_t period, size_t scheduler)
{
    size_t index = period * stats->scenario->architecture.schedulers.count + scheduler;
    vec_cover(&stats->counts_by_scheduler, index);
    return &stats->counts_by_scheduler.items[index];
}

void scheduler_stats_note(struct scheduler_stats *stats, const struct scheduler_work *work)
{
    int64_t end_us = MIN(time_after(work->from_us, work->busy_us), scenario_window_end_us(stats->scenario));
    for (size_t i = 0; i < period_count(stats->scenario); i++) {
        struct period period = period_at(stats->scenario, i);
        struct scheduler_counts *counts = counts_of(stats, i, work->scheduler);
        counts->busy_us += (double)MAX(MIN(end_us, period.to_us) - MAX(work->from_us, period.from_us), 0);
        if (!period_holds(period, work->from_us))
            continue;
        counts->commits += work->is_commit;
        counts->conflicts += work->has_conflict;
        counts->pods_placed += work->pods_placed;
        counts->pods_refused += work->pods_refused;
    }
}

/* Returns the conflicts for each commit that succeeded. */
static double conflict_fraction(uint64_t conflicts, uint64_t commits)
{
    return (double)conflicts / (double)MAX(commits - conflicts, 1);
}

void scheduler_stats_report(struct scheduler_stats *stats, struct results *results)
{
    const struct architecture *architecture = &stats->scenario->architecture;
    for (size_t i = 0; i < period_count(stats->scenario); i++) {
        double *values = period_values(results, i), busy = 0;
        struct scheduler_counts all = {0};
        FOR_EACH (spec, architecture->schedulers) {
            const struct scheduler_counts *counts =
                counts_of(stats, i, (size_t)(spec - architecture->schedulers.items));
            double share = MIN(ratio(counts->busy_us, values[METRIC_WINDOW] * SECOND_US), 1);
            /* The schedulers of a central architecture take turns, so their times add up. Otherwise the busiest one
             * counts. */
            busy = architecture_is_central(architecture) ? MIN(busy + share, 1) : MAX(busy, share);
            all.commits += counts->commits;
            all.conflicts += counts->conflicts;
            if (!i && !architecture_is_plain(architecture))
                vec_push(&results->schedulers,
                         (struct scheduler_total){
                             spec->name, share, conflict_fraction(counts->conflicts, counts->commits), counts->commits,
                             counts->conflicts, counts->pods_placed, counts->pods_refused});
        }
        values[METRIC_SCHEDULER_BUSY] = busy;
        values[METRIC_CONFLICTS] = conflict_fraction(all.conflicts, all.commits);
    }
}

void scheduler_stats_free(struct scheduler_stats *stats)
{
    vec_free(&stats->counts_by_scheduler);
}
