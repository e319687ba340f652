/* The one mechanism that detects a run that would never end.
 *
 * Some things can repeat for ever while the input has nothing more to offer: two pods preempt each other in turn, a
 * gang is assumed and rejected again and again, or the autoscaler removes a node and adds it back. Whoever does such a
 * thing keeps a loop guard and counts each repetition on it. Any progress starts the count again. When the count passes
 * the limit below, the owner stops repeating until there is progress, and so the run can end. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

/* Counts the events that could break a loop. All zero has seen none. */
struct progress {
    uint64_t count;
    int64_t last_us;
};

/* All zero has seen no repetition. */
struct loop_guard {
    uint64_t progress_seen; /* The count of progress at the last repetition. */
    uint64_t repeats;
};

/* A loop is endless after at least this many repetitions, and at least this much time, without progress. */
struct loop_limit {
    uint64_t repeats;
    int64_t time_us;
    bool counts_earlier_repeats; /* Repetitions from before the last progress count too, so only the time restarts. */
};

/* A pod is preempted or evicted, and comes back. */
#define LOOP_OF_DISRUPTIONS ((struct loop_limit){20})
/* The scheduler assumes a pod on a node, and then rejects it. One rejection shows that the run can loop in this way. */
#define LOOP_OF_REJECTIONS ((struct loop_limit){1, HOUR_US + 1, .counts_earlier_repeats = true})
/* An architecture's scheduler makes a transaction that places nothing. */
#define LOOP_OF_TRANSACTIONS ((struct loop_limit){101, HOUR_US + 1})
/* A scale-down fails, or a scale-up undoes it. */
#define LOOP_OF_NODE_SCALING ((struct loop_limit){4})
/* Karpenter disrupts nodes, and their price reaches no new low. */
#define LOOP_OF_CONSOLIDATION ((struct loop_limit){30})
/* A HorizontalPodAutoscaler keeps changing the replicas under a constant demand. */
#define LOOP_OF_POD_SCALING ((struct loop_limit){0, DAY_US + 1})

static inline void progress_note(struct progress *progress, int64_t now_us)
{
    *progress = (struct progress){progress->count + 1, now_us};
}

/* For a change that may be part of a loop itself. It starts the repetitions again, but not the time. */
static inline void progress_note_doubtful(struct progress *progress)
{
    progress->count++;
}

/* Returns the number of repetitions since the last progress. */
static inline uint64_t loop_guard_repeats(const struct loop_guard *guard, const struct progress *progress)
{
    return guard->progress_seen == progress->count ? guard->repeats : 0;
}

static inline void loop_guard_count(struct loop_guard *guard, const struct progress *progress)
{
    *guard = (struct loop_guard){progress->count, loop_guard_repeats(guard, progress) + 1};
}

static inline bool loop_is_endless(const struct loop_guard *guard, const struct progress *progress,
                                   struct loop_limit limit, int64_t now_us)
{
    uint64_t repeats = limit.counts_earlier_repeats ? guard->repeats : loop_guard_repeats(guard, progress);
    return repeats >= limit.repeats && now_us - progress->last_us >= limit.time_us;
}
