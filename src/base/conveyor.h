/* Two threads that pass a few batches round: one fills them, and the other uses them in the same order. */
#pragma once

#include <glib.h>

struct conveyor {
    GAsyncQueue *full, *empty;
};

/* The batches are an array, and start as empty ones. */
static inline void conveyor_init(struct conveyor *conveyor, void *batches, size_t count, size_t batch_size)
{
    *conveyor = (struct conveyor){g_async_queue_new(), g_async_queue_new()};
    for (size_t i = 0; i < count; i++)
        g_async_queue_push(conveyor->empty, (char *)batches + i * batch_size);
}

static inline void conveyor_free(struct conveyor *conveyor)
{
    g_async_queue_unref(conveyor->full);
    g_async_queue_unref(conveyor->empty);
}

/* The filler's step. `full` is NULL the first time. */
static inline void *conveyor_swap_full(struct conveyor *conveyor, void *full)
{
    if (full)
        g_async_queue_push(conveyor->full, full);
    return g_async_queue_pop(conveyor->empty);
}

/* The user's step. `used` is NULL the first time. */
static inline void *conveyor_swap_used(struct conveyor *conveyor, void *used)
{
    if (used)
        g_async_queue_push(conveyor->empty, used);
    return g_async_queue_pop(conveyor->full);
}
