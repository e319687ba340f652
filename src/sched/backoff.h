/* A pod's backoff after a failed attempt. Mirrors pkg/scheduler/backend/queue/backoff_queue.go, which also truncates
 * times to whole seconds. */
#pragma once

#include "base/clock.h"
#include "model/features.h"
#include "sched/queued_pod.h"

/* How long a pod stays in unschedulablePods without an event (podMaxInUnschedulablePodsDuration), and how often
 * flushUnschedulablePodsLeftover checks for that. */
#define MAX_IN_UNSCHEDULABLE_US (5 * MINUTE_US)
#define UNSCHEDULABLE_FLUSH_PERIOD_US (30 * SECOND_US)

static inline int64_t whole_seconds(int64_t time_us)
{
    return time_us / SECOND_US * SECOND_US;
}

/* The backoff doubles with each failure after the first, up to the maximum. Mirrors calculateBackoffDuration. */
static inline int64_t backoff_after(const struct scheduler_config *config, unsigned failures)
{
    int64_t backoff_us = config->initial_backoff_us;
    while (failures-- > 1 && backoff_us < config->max_backoff_us)
        backoff_us *= 2;
    return MIN(backoff_us, config->max_backoff_us);
}

/* The second in which the backoff ends, or RANK_ACTIVE if that second is over. */
static inline int64_t backoff_end(int64_t timestamp_us, int64_t backoff_us, int64_t now_us)
{
    int64_t end_us = whole_seconds(time_after(timestamp_us, backoff_us));
    return end_us >= whole_seconds(now_us) ? end_us : RANK_ACTIVE;
}

/* Whether a pod in the backoffQ is attempted as soon as the activeQ is empty. Otherwise it waits for the first of the
 * flushes, one a second, that comes after its backoff. */
static inline bool pops_from_backoff(const struct cluster *cluster)
{
    return has_feature(&cluster->kubernetes, FEATURE_POP_FROM_BACKOFF_Q);
}

/* Whether a woken pod of this rank has to wait for such a flush. */
static inline bool rank_must_wait(const struct cluster *cluster, const struct rank *rank)
{
    return rank->backoff_end_us != RANK_ACTIVE && !pops_from_backoff(cluster);
}

/* The rank of a pod that is woken now: in the backoffQ if its backoff is still running, and otherwise in the
 * activeQ. The versions that do not pop from the backoffQ compare the times exactly, and not by whole seconds. A real
 * failure comes a moment after its cause, so a backoff that ends at this very instant is not yet over. */
static inline struct rank rank_on_waking(const struct cluster *cluster, struct pipeline *pipeline,
                                         const struct pod *pod, int64_t timestamp_us, int64_t backoff_us,
                                         int64_t now_us)
{
    bool is_over = !pops_from_backoff(cluster) && time_after(timestamp_us, backoff_us) < now_us;
    int64_t end_us =
        is_over || pipeline_overrides_backoff(pipeline) ? RANK_ACTIVE : backoff_end(timestamp_us, backoff_us, now_us);
    return (struct rank){end_us, pipeline_queue_key(pipeline, pod, timestamp_us), pod->submission};
}
