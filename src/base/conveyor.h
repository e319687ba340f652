/* Two threads that pass a few batches round: one fills them, and the other uses them in the same order. */
#pragma once

#include <semaphore.h>
#include <stddef.h>

struct conveyor_end {
    sem_t ready;
    size_t taken;
};

struct conveyor {
    char *batches;
    size_t count, batch_size;
    struct conveyor_end full, empty;
};

/* The batches are an array, and start as empty ones. */
static inline void conveyor_init(struct conveyor *conveyor, void *batches, size_t count, size_t batch_size)
{
    *conveyor = (struct conveyor){batches, count, batch_size};
    sem_init(&conveyor->full.ready, 0, 0);
    sem_init(&conveyor->empty.ready, 0, (unsigned)count);
}

static inline void conveyor_free(struct conveyor *conveyor)
{
    sem_destroy(&conveyor->full.ready);
    sem_destroy(&conveyor->empty.ready);
}

static inline void *conveyor_swap(struct conveyor *conveyor, struct conveyor_end *to, const void *batch,
                                  struct conveyor_end *from)
{
    if (batch)
        sem_post(&to->ready);
    while (sem_wait(&from->ready) != 0) /* A signal ends the wait early. */
        continue;
    return conveyor->batches + from->taken++ % conveyor->count * conveyor->batch_size;
}

/* The filler's step. `full` is NULL the first time. */
static inline void *conveyor_swap_full(struct conveyor *conveyor, const void *full)
{
    return conveyor_swap(conveyor, &conveyor->full, full, &conveyor->empty);
}

/* The user's step. `used` is NULL the first time. */
static inline void *conveyor_swap_used(struct conveyor *conveyor, const void *used)
{
    return conveyor_swap(conveyor, &conveyor->empty, used, &conveyor->full);
}
