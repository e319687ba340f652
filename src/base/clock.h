/* Simulated time, which is a count of microseconds. */
#pragma once

#include <stdint.h>

#define MILLISECOND_US ((int64_t)1000)
#define SECOND_US (1000 * MILLISECOND_US)
#define MINUTE_US (60 * SECOND_US)
#define HOUR_US (60 * MINUTE_US)
#define DAY_US (24 * HOUR_US)

/* The longest time or duration that input may name: 1,000 years, which leaves room to add them up. */
#define TIME_LIMIT_US (365250 * DAY_US)
#define TIME_NEVER INT64_MAX

static inline double to_seconds(int64_t time_us)
{
    return (double)time_us / (double)SECOND_US;
}

/* Adds a delay to a time. The sum saturates, so that a very long chain of waits ends at TIME_NEVER and does not
 * overflow. */
static inline int64_t time_after(int64_t time_us, int64_t delay_us)
{
    return delay_us > TIME_NEVER - time_us ? TIME_NEVER : time_us + delay_us;
}
