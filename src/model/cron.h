/* A CronJob's schedule. */
#pragma once

#include "model/read_context.h"

enum { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELDS };

struct cron {
    uint64_t fields[CRON_FIELDS]; /* Each has a bit for every value that matches. */
    bool either_day;              /* Both the day and the weekday are restricted, so one of them is enough. */
    int64_t every_us;             /* The period of an @every schedule, which has no fields; otherwise 0. */
    symbol zone;
};

/* `zone` may be NULL, for UTC. */
struct cron cron_read(struct read_context *in, const struct doc *schedule, const struct doc *zone);

/* Returns the first scheduled time after `after_us`, or TIME_NEVER if there is none within five years. Both times
 * count from 1970. */
int64_t cron_next_us(const struct cron *cron, int64_t after_us);

/* For each of `count` hours from `start_us`, which is a whole hour, sets a bit for each scheduled minute. The schedule
 * must have fields. */
void cron_mark_starts(const struct cron *cron, int64_t start_us, uint64_t *hours, size_t count);

/* Whether every week is the same in UTC. */
bool cron_repeats_weekly(const struct cron *cron);
