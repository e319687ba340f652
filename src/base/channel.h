/* A channel between two threads, which reuses a fixed ring of batches. The producer fills the batches, and the
 * consumer reads them in the same order. */
#pragma once

#include <semaphore.h>
#include <stddef.h>

/* One direction of the channel. The semaphore counts the batches that are ready to be taken. */
struct channel_end {
    sem_t ready;
    size_t taken;
};

struct channel {
    char *batches;
    size_t count, batch_size;
    struct channel_end full, empty;
};

/* `batches` is an array of `count` elements of `batch_size` bytes, which the caller owns. All of them start as
 * empty. */
static inline void channel_init(struct channel *channel, void *batches, size_t count, size_t batch_size)
{
    *channel = (struct channel){batches, count, batch_size};
    sem_init(&channel->full.ready, 0, 0);
    sem_init(&channel->empty.ready, 0, (unsigned)count);
}

static inline void channel_free(struct channel *channel)
{
    sem_destroy(&channel->full.ready);
    sem_destroy(&channel->empty.ready);
}

static inline void *channel_swap(struct channel *channel, struct channel_end *to, const void *batch,
                                 struct channel_end *from)
{
    if (batch)
        sem_post(&to->ready);
    while (sem_wait(&from->ready) != 0) /* A signal ends the wait early. */
        continue;
    return channel->batches + from->taken++ % channel->count * channel->batch_size;
}

/* For the producer: hands over a full batch, waits for an empty one, and returns it. Pass NULL the first time. */
static inline void *channel_swap_full(struct channel *channel, const void *full)
{
    return channel_swap(channel, &channel->full, full, &channel->empty);
}

/* For the consumer: gives back a used batch, waits for a full one, and returns it. Pass NULL the first time. */
static inline void *channel_swap_used(struct channel *channel, const void *used)
{
    return channel_swap(channel, &channel->empty, used, &channel->full);
}
