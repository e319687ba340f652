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

typedef VEC(struct appointment) appointments;

enum { WHEEL_LEVELS = 8, WHEEL_SLOTS = 64 };

struct agenda {
    appointments heap; /* Up to the end of `tick`. */
    uint64_t tick, created;
    uint64_t occupied[WHEEL_LEVELS];
    appointments slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

void agenda_free(struct agenda *agenda);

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

/* TIME_NEVER if nothing is due up to the limit. */
int64_t agenda_next_us(struct agenda *agenda, int64_t limit_us);

/* Takes the first alarm, unless it comes after the events of this time and kind; then NULL. */
struct alarm *agenda_take(struct agenda *agenda, int64_t now_us, enum event_kind last_kind);
