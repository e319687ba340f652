/* The queue of future events. They come out by time, then by kind, and then in the order in which they were set. */
#pragma once

#include "base/clock.h"
#include "base/vec.h"
#include "world/timer.h"

/* Cancelling a timer leaves its event in the queue. The event is dropped when it reaches the front. */
struct queued_event {
    int64_t time_us;
    uint64_t order; /* The kind, and then a sequence number. If the timer's differs, this event was cancelled. */
    struct timer *timer;
};

typedef VEC(struct queued_event) queued_event_array;

enum { WHEEL_LEVELS = 8, WHEEL_SLOTS = 64 };

/* All zero is an empty queue. */
struct event_queue {
    queued_event_array heap;         /* The events up to the end of the current tick. */
    uint64_t tick, last_sequence;    /* The current tick, and the last sequence number given out. */
    uint64_t occupied[WHEEL_LEVELS]; /* For each level, a bit for each slot that has events. */
    queued_event_array slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

void event_queue_free(struct event_queue *event_queue);

/* Replaces whatever the timer was set for. TIME_NEVER only cancels it. */
void event_queue_set(struct event_queue *event_queue, struct timer *timer, int64_t time_us, enum event_kind kind,
                     timer_handler *fire);

/* Returns when the timer is due, or TIME_NEVER if it is not set. This searches the whole queue. */
int64_t event_queue_time_of(const struct event_queue *event_queue, const struct timer *timer);

/* Returns the time of the first event, or TIME_NEVER if there is none at or before the limit. */
int64_t event_queue_next_us(struct event_queue *event_queue, int64_t limit_us);

/* Removes the first event and returns its timer, which is then no longer set. Returns NULL if that event is after
 * `now_us`, or if its kind comes after `last_kind`. */
struct timer *event_queue_take(struct event_queue *event_queue, int64_t now_us, enum event_kind last_kind);
