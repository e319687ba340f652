/* A timer on the simulated clock. Set one with world_set_timer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Events at the same time run in this order, and within one kind in the order in which they were set. */
enum event_kind { EVENT_DEPARTURE, EVENT_NODE_CHANGE, EVENT_ARRIVAL, EVENT_TIMER };

struct world;
struct timer;
typedef void timer_handler(struct world *world, struct timer *timer);

/* A timer is a member of the struct that it concerns, whose memory must last as long as the world does. All zero is a
 * timer that is not set. */
struct timer {
    uint64_t order;
    timer_handler *fire;
};

/* Finds the struct of which the timer is this member. */
#define TIMER_OWNER(timer, type, member) ((type *)(void *)((char *)(timer)-offsetof(type, member)))

static inline void timer_cancel(struct timer *timer)
{
    timer->order = 0;
}

static inline bool timer_is_set(const struct timer *timer)
{
    return timer->order;
}
