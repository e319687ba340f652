/* A hierarchical timing wheel in front of a heap. Only the appointments of the present tick are sorted, so the heap
 * stays in the cache however many pods are running. */
#include "world/agenda.h"

#include "base/bits.h"

enum { KIND_SHIFT = 60, TICK_BITS = 18, DIGIT_BITS = 6 };

static bool precedes(const struct appointment *a, const struct appointment *b)
{
    return ((__int128_t)a->time_us << 64 | a->order) < ((__int128_t)b->time_us << 64 | b->order);
}

static void rise(struct appointment *heap, size_t at, struct appointment item)
{
    for (; at && precedes(&item, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

static void drop_first(struct agenda *agenda)
{
    struct appointment *heap = agenda->heap.items;
    size_t count = --agenda->heap.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += precedes(&heap[child + 1], &heap[child]) & (child + 1 < count);
        heap[at] = heap[child];
    }
    rise(heap, at, heap[count]);
}

/* A later appointment goes by the highest digit in which its tick differs from the present one. */
static void file(struct agenda *agenda, struct appointment item)
{
    uint64_t tick = (uint64_t)item.time_us >> TICK_BITS;
    if (tick <= agenda->tick) {
        __builtin_prefetch(item.alarm);
        vec_cover(&agenda->heap, agenda->heap.count);
        rise(agenda->heap.items, agenda->heap.count - 1, item);
        return;
    }
    size_t level = (size_t)(63 - __builtin_clzll(tick ^ agenda->tick)) / DIGIT_BITS;
    size_t digit = tick >> level * DIGIT_BITS & (WHEEL_SLOTS - 1);
    agenda->occupied[level] |= bit(digit);
    vec_push(&agenda->slots[level][digit], item);
}

void agenda_set(struct agenda *agenda, struct alarm *alarm, int64_t time_us, enum event_kind kind, alarm_handler *ring)
{
    alarm_cancel(alarm);
    if (time_us == TIME_NEVER)
        return;
    *alarm = (struct alarm){(uint64_t)kind << KIND_SHIFT | ++agenda->created, ring};
    file(agenda, (struct appointment){time_us, alarm->order, alarm});
}

/* Moves on to the first slot in use and files its appointments afresh, unless it starts after the limit. */
static bool turn_wheel(struct agenda *agenda, int64_t limit_us)
{
    size_t level = 0;
    while (level < WHEEL_LEVELS && !agenda->occupied[level])
        level++;
    if (level == WHEEL_LEVELS)
        return false;
    size_t digit = bits_lowest(agenda->occupied[level]), shift = level * DIGIT_BITS;
    uint64_t start = (agenda->tick & ~bits_below(shift + DIGIT_BITS)) | digit << shift;
    if (start > (uint64_t)limit_us >> TICK_BITS)
        return false;
    appointments *slot = &agenda->slots[level][digit];
    agenda->tick = start;
    agenda->occupied[level] &= ~bit(digit);
    FOR_EACH (item, *slot)
        file(agenda, *item);
    slot->count = 0;
    if (level)
        vec_free(slot);
    return true;
}

int64_t agenda_next_us(struct agenda *agenda, int64_t limit_us)
{
    while (agenda->heap.count || turn_wheel(agenda, limit_us)) {
        const struct appointment *first = agenda->heap.items;
        if (!agenda->heap.count)
            continue;
        if (first->time_us > limit_us)
            break;
        if (first->order == first->alarm->order)
            return first->time_us;
        drop_first(agenda);
    }
    return TIME_NEVER;
}

struct alarm *agenda_take(struct agenda *agenda, int64_t now_us, enum event_kind last_kind)
{
    if (agenda_next_us(agenda, now_us) == TIME_NEVER || agenda->heap.items[0].order >> KIND_SHIFT > last_kind)
        return NULL;
    struct alarm *alarm = agenda->heap.items[0].alarm;
    drop_first(agenda);
    alarm_cancel(alarm);
    return alarm;
}

void agenda_free(struct agenda *agenda)
{
    vec_free(&agenda->heap);
    for (size_t level = 0; level < WHEEL_LEVELS; level++)
        for (size_t digit = 0; digit < WHEEL_SLOTS; digit++)
            vec_free(&agenda->slots[level][digit]);
}
