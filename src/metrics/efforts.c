#include "metrics/efforts.h"

struct toil {
    double busy_us;
    uint64_t commits, conflicts, pods_placed, pods_refused;
};

static struct toil *toil_of(struct efforts *efforts, size_t period, size_t scheduler)
{
    size_t index = period * efforts->scenario->architecture.schedulers.count + scheduler;
    vec_cover(&efforts->toils, index);
    return &efforts->toils.items[index];
}

void efforts_note(struct efforts *efforts, const struct effort *effort)
{
    int64_t end_us = MIN(time_after(effort->from_us, effort->busy_us), scenario_window_end_us(efforts->scenario));
    for (size_t i = 0; i < period_count(efforts->scenario); i++) {
        struct period period = period_at(efforts->scenario, i);
        struct toil *toil = toil_of(efforts, i, effort->scheduler);
        toil->busy_us += (double)MAX(MIN(end_us, period.to_us) - MAX(effort->from_us, period.from_us), 0);
        if (!period_holds(period, effort->from_us))
            continue;
        toil->commits += effort->is_commit;
        toil->conflicts += effort->has_conflict;
        toil->pods_placed += effort->pods_placed;
        toil->pods_refused += effort->pods_refused;
    }
}

static double conflict_fraction(uint64_t conflicts, uint64_t commits)
{
    return (double)conflicts / (double)MAX(commits - conflicts, 1);
}

void efforts_report(struct efforts *efforts, struct results *results)
{
    const struct architecture *architecture = &efforts->scenario->architecture;
    for (size_t i = 0; i < period_count(efforts->scenario); i++) {
        double *values = period_values(results, i), busy = 0;
        struct toil all = {0};
        FOR_EACH (spec, architecture->schedulers) {
            const struct toil *toil = toil_of(efforts, i, (size_t)(spec - architecture->schedulers.items));
            double share = MIN(ratio(toil->busy_us, values[METRIC_WINDOW] * SECOND_US), 1);
            busy = architecture_is_central(architecture) ? MIN(busy + share, 1) : MAX(busy, share);
            all.commits += toil->commits;
            all.conflicts += toil->conflicts;
            if (!i && !architecture_is_plain(architecture))
                vec_push(&results->schedulers,
                         (struct scheduler_total){spec->name, share, conflict_fraction(toil->conflicts, toil->commits),
                                                  toil->commits, toil->conflicts, toil->pods_placed,
                                                  toil->pods_refused});
        }
        values[METRIC_SCHEDULER_BUSY] = busy;
        values[METRIC_CONFLICTS] = conflict_fraction(all.conflicts, all.commits);
    }
}

void efforts_free(struct efforts *efforts)
{
    vec_free(&efforts->toils);
}
