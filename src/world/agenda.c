#include "world/agenda.h"

enum {
    KIND_SHIFT = 60,
    ARITY = 4, /* Half the depth of a binary heap, with the children side by side in memory. */
};

static bool precedes(const struct appointment *a, const struct appointment *b)
{
    return ((__int128_t)a->time_us << 64 | a->order) < ((__int128_t)b->time_us << 64 | b->order);
}

static void rise(struct appointment *heap, size_t at, struct appointment item)
{
    for (; at && precedes(&item, &heap[(at - 1) / ARITY]); at = (at - 1) / ARITY)
        heap[at] = heap[(at - 1) / ARITY];
    heap[at] = item;
}

void agenda_set(struct agenda *agenda, struct alarm *alarm, int64_t time_us, enum event_kind kind, alarm_handler *ring)
{
    alarm_cancel(alarm);
    if (time_us == TIME_NEVER)
        return;
    *alarm = (struct alarm){(uint64_t)kind << KIND_SHIFT | ++agenda->created, ring};
    vec_cover(&agenda->heap, agenda->heap.count);
    rise(agenda->heap.items, agenda->heap.count - 1, (struct appointment){time_us, alarm->order, alarm});
}

static void drop_first(struct agenda *agenda)
{
    struct appointment *heap = agenda->heap.items;
    size_t count = --agenda->heap.count, at = 0;
    for (size_t first = 1; first < count; first = at * ARITY + 1) {
        size_t least = first;
        for (size_t child = first + 1; child < MIN(first + ARITY, count); child++)
            least = precedes(&heap[child], &heap[least]) ? child : least;
        heap[at] = heap[least];
        at = least;
    }
    rise(heap, at, heap[count]);
    __builtin_prefetch(heap[0].alarm);
}

int64_t agenda_next_us(struct agenda *agenda)
{
    while (agenda->heap.count && agenda->heap.items[0].order != agenda->heap.items[0].alarm->order)
        drop_first(agenda);
    return agenda->heap.count ? agenda->heap.items[0].time_us : TIME_NEVER;
}

struct alarm *agenda_take(struct agenda *agenda, int64_t now_us, enum event_kind last_kind)
{
    if (!agenda->heap.count || agenda->heap.items[0].time_us > now_us || agenda_next_us(agenda) > now_us ||
        agenda->heap.items[0].order >> KIND_SHIFT > last_kind)
        return NULL;
    struct alarm *alarm = agenda->heap.items[0].alarm;
    drop_first(agenda);
    alarm_cancel(alarm);
    return alarm;
}
