/* A binary heap of queued pods, with the first in rank at index 0. A heap that is all zeroes is empty. */
#pragma once

#include "sched/queued_pod.h"

struct ranked {
    struct rank rank;
    struct queued_pod *queued;
};
typedef VEC(struct ranked) rank_heap;

void rank_heap_push(rank_heap *heap, struct queued_pod *queued, struct rank rank);
void rank_heap_remove(rank_heap *heap, const struct queued_pod *queued);
