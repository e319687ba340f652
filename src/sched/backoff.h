/* kube-scheduler's backoff, which it cuts to whole seconds. */
#pragma once

#include "base/clock.h"
#include "sched/queued_pod.h"

#define PARKED_AT_MOST_US (5 * MINUTE_US)
#define PARKED_CHECK_PERIOD_US (30 * SECOND_US)

static inline int64_t whole_seconds(int64_t time_us)
{
    return time_us / SECOND_US * SECOND_US;
}

static inline int64_t backoff_after(const struct scheduler_config *config, unsigned failures)
{
    int64_t backoff_us = config->initial_backoff_us;
    while (failures-- > 1 && backoff_us < config->max_backoff_us)
        backoff_us *= 2;
    return MIN(backoff_us, config->max_backoff_us);
}

/* RANK_ACTIVE if the backoff's last second is over. */
static inline int64_t backoff_end(int64_t timestamp_us, int64_t backoff_us, int64_t now_us)
{
    int64_t end_us = whole_seconds(time_after(timestamp_us, backoff_us));
    return end_us >= whole_seconds(now_us) ? end_us : RANK_ACTIVE;
}

/* Where a pod goes when it is woken. */
static inline struct rank rank_on_waking(struct pipeline *pipeline, const struct pod *pod, int64_t timestamp_us,
                                         int64_t backoff_us, int64_t now_us)
{
    int64_t end_us = pipeline_overrides_backoff(pipeline) ? RANK_ACTIVE : backoff_end(timestamp_us, backoff_us, now_us);
    return (struct rank){end_us, pipeline_queue_key(pipeline, pod, timestamp_us), pod->submission};
}
