/* The events to come, by time, then kind, then the order in which they were set. All zero is empty. */
#pragma once

#include "base/clock.h"
#include "base/vec.h"

enum event_kind { EVENT_DEPARTURE, EVENT_NODE_CHANGE, EVENT_ARRIVAL, EVENT_TIMER };

struct world;
struct alarm;
typedef void alarm_handler(struct world *world, struct alarm *alarm);

/* A part of whatever the event concerns, whose memory must last as long as the agenda. All zero is not set. */
struct alarm {
    uint64_t order;
    alarm_handler *ring;
};

#define ALARM_OWNER(alarm, type, member) ((type *)(void *)((char *)(alarm)-offsetof(type, member)))

struct appointment {
    int64_t time_us;
    uint64_t order; /* If the alarm has another, this was cancelled. */
    struct alarm *alarm;
};

struct agenda {
    VEC(struct appointment) heap;
    uint64_t created;
};

/* Replaces whatever the alarm was set for. TIME_NEVER only cancels. */
void agenda_set(struct agenda *agenda, struct alarm *alarm, int64_t time_us, enum event_kind kind, alarm_handler *ring);

static inline void alarm_cancel(struct alarm *alarm)
{
    alarm->order = 0;
}

static inline bool alarm_is_set(const struct alarm *alarm)
{
    return alarm->order;
}

/* TIME_NEVER if nothing is left. */
int64_t agenda_next_us(struct agenda *agenda);

/* Takes the first alarm, unless it comes after the events of this time and kind; then NULL. */
struct alarm *agenda_take(struct agenda *agenda, int64_t now_us, enum event_kind last_kind);
