/* Two threads that pass a few batches round: one fills them, and the other uses them in the same order. */
#pragma once

#include <glib.h>

struct conveyor {
    GAsyncQueue *full, *empty;
};

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

/* ThreadSanitizer cannot see GLib's locks, so it is told that a batch changes hands. */
static inline void *conveyor_swap(GAsyncQueue *to, void *batch, GAsyncQueue *from)
{
#ifdef __SANITIZE_THREAD__
    __tsan_release(to);
#endif
    if (batch)
        g_async_queue_push(to, batch);
    void *next = g_async_queue_pop(from);
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(from);
#endif
    return next;
}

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
    return conveyor_swap(conveyor->full, full, conveyor->empty);
}

/* The user's step. `used` is NULL the first time. */
static inline void *conveyor_swap_used(struct conveyor *conveyor, void *used)
{
    return conveyor_swap(conveyor->empty, used, conveyor->full);
}
