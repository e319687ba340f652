/* The events to come, by time, then kind, then the order in which they were set. All zero is empty. */
#pragma once

#include "base/clock.h"
#include "base/vec.h"
#include "world/timer.h"

struct queued_event {
    int64_t time_us;
    uint64_t order; /* If the alarm has another, this was cancelled. */
    struct timer *timer;
};

typedef VEC(struct queued_event) queued_event_array;

enum { WHEEL_LEVELS = 8, WHEEL_SLOTS = 64 };

struct event_queue {
    queued_event_array heap; /* Up to the end of `tick`. */
    uint64_t tick, created;
    uint64_t occupied[WHEEL_LEVELS];
    queued_event_array slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

void event_queue_free(struct event_queue *event_queue);

/* Replaces whatever the alarm was set for. TIME_NEVER only cancels. */
void event_queue_set(struct event_queue *event_queue, struct timer *timer, int64_t time_us, enum event_kind kind,
                     timer_handler *fire);

/* TIME_NEVER if nothing is due up to the limit. */
int64_t event_queue_next_us(struct event_queue *event_queue, int64_t limit_us);

/* Takes the first alarm, unless it comes after the events of this time and kind; then NULL. */
struct timer *event_queue_take(struct event_queue *event_queue, int64_t now_us, enum event_kind last_kind);
