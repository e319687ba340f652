/* The heap behind the activeQ and the backoffQ. Each pod keeps its index, so that any pod can be removed. */
#include "sched/rank_heap.h"

static void put(rank_heap *heap, size_t at, struct ranked item)
{
    heap->items[at] = item;
    item.queued->heap_index = at;
}

/* Puts the item into the hole at `at`, after moving the hole up or down to where the item belongs. */
static void settle(rank_heap *heap, size_t at, struct ranked item)
{
    for (; at && rank_precedes(&item.rank, &heap->items[(at - 1) / 2].rank); at = (at - 1) / 2)
        put(heap, at, heap->items[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && rank_precedes(&heap->items[child + 1].rank, &heap->items[child].rank);
        if (!rank_precedes(&heap->items[child].rank, &item.rank))
            break;
        put(heap, at, heap->items[child]);
    }
    put(heap, at, item);
}

void rank_heap_push(rank_heap *heap, struct queued_pod *queued, struct rank rank)
{
    vec_cover(heap, heap->count);
    settle(heap, heap->count - 1, (struct ranked){rank, queued});
}

void rank_heap_remove(rank_heap *heap, const struct queued_pod *queued)
{
    struct ranked last = heap->items[--heap->count];
    if (last.queued != queued)
        settle(heap, queued->heap_index, last);
}
