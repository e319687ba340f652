/* Finds the moments at which CronJobs ask for the most, from their schedules and run times alone. */
#pragma once

#include "world/scenario.h"

/* A CronJob, and the minutes in which its Jobs run. */
struct calendar_entry {
    const struct controller_spec *spec;
    bool has_run_time;     /* Otherwise each Job is taken to run until the next one is due. */
    int64_t pods;          /* How many pods one Job runs at once. */
    int64_t minutes;       /* How long one Job runs. */
    int64_t constant_jobs; /* If this is not 0, so many Jobs run at all times. */
    uint64_t *starts;      /* For each hour, a bit for each minute in which a Job starts. */
};

struct cron_calendar {
    VEC(struct calendar_entry) entries;
    int64_t start_us; /* The date of minute 0. */
    int64_t minutes;
    VEC(int64_t) peaks; /* The minutes that a cluster has to hold. The greatest comes last. */
};

/* Adds a CronJob of the scenario to the calendar, which starts as zeroes. */
void cron_calendar_add(struct cron_calendar *calendar, const struct controller_spec *spec);

/* Fills in the peaks, once every CronJob has been added. */
void cron_calendar_find_peaks(struct cron_calendar *calendar, int64_t start_date_us);

/* Returns how many of the entry's Jobs run in this minute. */
int64_t calendar_entry_jobs(const struct calendar_entry *entry, int64_t minute);
void cron_calendar_free(struct cron_calendar *calendar);
