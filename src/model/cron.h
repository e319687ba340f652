/* A CronJob's schedule. */
#pragma once

#include "model/read_context.h"

enum { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELDS };

struct cron {
    uint64_t fields[CRON_FIELDS]; /* A bit for each value. */
    bool either_day;              /* Both the day and the weekday are restricted, so one of them is enough. */
    int64_t every_us;             /* With @every, in place of the fields. */
    symbol zone;
};

/* `zone` may be NULL, for UTC. */
struct cron cron_read(struct read_context *in, const struct doc *schedule, const struct doc *zone);

/* The first time after `after_us`; TIME_NEVER if there is none in five years. Both count from 1970. */
int64_t cron_next_us(const struct cron *cron, int64_t after_us);
