/* The event queue is a hierarchical timing wheel in front of a binary heap. Time is cut into ticks of about a
 * quarter of a second. Only the events up to the end of the current tick are sorted in the heap, so the heap stays
 * in the CPU's cache however many pods are running.
 *
 * Later events wait unsorted in the wheel. A tick's number is read as digits in base 64. The wheel has a level for
 * each digit, and a slot for each value of that digit. */
#include "world/event_queue.h"

#include "base/bits.h"

enum { KIND_SHIFT = 60, TICK_BITS = 18, DIGIT_BITS = 6 };

static bool precedes(const struct queued_event *a, const struct queued_event *b)
{
    return ((__int128_t)a->time_us << 64 | a->order) < ((__int128_t)b->time_us << 64 | b->order);
}

static void sift_up(struct queued_event *heap, size_t at, struct queued_event item)
{
    for (; at && precedes(&item, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

/* Moves the hole at the root down to a leaf, and then fills it with the last event. */
static void pop_heap(struct event_queue *event_queue)
{
    struct queued_event *heap = event_queue->heap.items;
    size_t count = --event_queue->heap.count, at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += precedes(&heap[child + 1], &heap[child]) & (child + 1 < count);
        heap[at] = heap[child];
    }
    sift_up(heap, at, heap[count]);
}

/* Puts an event of the current tick or earlier into the heap. A later event goes into the wheel, at the level of the
 * highest digit in which its tick differs from the current tick. */
static void insert(struct event_queue *event_queue, struct queued_event item)
{
    uint64_t tick = (uint64_t)item.time_us >> TICK_BITS;
    if (tick <= event_queue->tick) {
        __builtin_prefetch(item.timer);
        vec_cover(&event_queue->heap, event_queue->heap.count);
        sift_up(event_queue->heap.items, event_queue->heap.count - 1, item);
        return;
    }
    size_t level = (size_t)(63 - __builtin_clzll(tick ^ event_queue->tick)) / DIGIT_BITS;
    size_t digit = tick >> level * DIGIT_BITS & (WHEEL_SLOTS - 1);
    event_queue->occupied[level] |= bit(digit);
    vec_push(&event_queue->slots[level][digit], item);
}

void event_queue_set(struct event_queue *event_queue, struct timer *timer, int64_t time_us, enum event_kind kind,
                     timer_handler *fire)
{
    timer_cancel(timer);
    if (time_us == TIME_NEVER)
        return;
    *timer = (struct timer){(uint64_t)kind << KIND_SHIFT | ++event_queue->last_sequence, fire};
    insert(event_queue, (struct queued_event){time_us, timer->order, timer});
}

/* Advances the current tick to the earliest slot in use, and moves that slot's events to lower levels or into the
 * heap. Returns false, and does nothing, if the wheel is empty or that slot starts after the limit. */
static bool advance_wheel(struct event_queue *event_queue, int64_t limit_us)
{
    size_t level = 0;
    while (level < WHEEL_LEVELS && !event_queue->occupied[level])
        level++;
    if (level == WHEEL_LEVELS)
        return false;
    size_t digit = bits_lowest(event_queue->occupied[level]), shift = level * DIGIT_BITS;
    uint64_t start = (event_queue->tick & ~bits_below(shift + DIGIT_BITS)) | digit << shift;
    if (start > (uint64_t)limit_us >> TICK_BITS)
        return false;
    queued_event_array *slot = &event_queue->slots[level][digit];
    event_queue->tick = start;
    event_queue->occupied[level] &= ~bit(digit);
    FOR_EACH (item, *slot)
        insert(event_queue, *item);
    slot->count = 0;
    if (level)
        vec_free(slot);
    return true;
}

int64_t event_queue_next_us(struct event_queue *event_queue, int64_t limit_us)
{
    while (event_queue->heap.count || advance_wheel(event_queue, limit_us)) {
        const struct queued_event *first = event_queue->heap.items;
        if (!event_queue->heap.count)
            continue;
        if (first->time_us > limit_us)
            break;
        if (first->order == first->timer->order)
            return first->time_us;
        pop_heap(event_queue);
    }
    return TIME_NEVER;
}

struct timer *event_queue_take(struct event_queue *event_queue, int64_t now_us, enum event_kind last_kind)
{
    if (event_queue_next_us(event_queue, now_us) == TIME_NEVER ||
        event_queue->heap.items[0].order >> KIND_SHIFT > last_kind)
        return NULL;
    struct timer *timer = event_queue->heap.items[0].timer;
    pop_heap(event_queue);
    timer_cancel(timer);
    return timer;
}

static int64_t time_among(const queued_event_array *events, const struct timer *timer)
{
    FOR_EACH (event, *events)
        if (event->order == timer->order)
            return event->time_us;
    return TIME_NEVER;
}

int64_t event_queue_time_of(const struct event_queue *event_queue, const struct timer *timer)
{
    int64_t time_us = time_among(&event_queue->heap, timer);
    for (size_t level = 0; level < WHEEL_LEVELS; level++)
        for (size_t digit = 0; digit < WHEEL_SLOTS && time_us == TIME_NEVER; digit++)
            time_us = time_among(&event_queue->slots[level][digit], timer);
    return time_us;
}

void event_queue_free(struct event_queue *event_queue)
{
    vec_free(&event_queue->heap);
    for (size_t level = 0; level < WHEEL_LEVELS; level++)
        for (size_t digit = 0; digit < WHEEL_SLOTS; digit++)
            vec_free(&event_queue->slots[level][digit]);
}
