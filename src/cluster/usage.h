/* What the pods on one node have taken, down to single GPU cards. */
#pragma once

#include "base/bits.h"
#include "model/pod.h"
#include "model/quantity.h"

/* Cards beyond these can be taken whole but not shared. */
enum { NUMBERED_CARDS = 64 };

struct usage {
    int64_t placed_millicpu, placed_memory_bytes; /* With assumed values for containers that request none. */
    int64_t *requested;                           /* By resource. RESOURCE_PODS counts the pods. */
    int64_t cards, whole_cards_taken, shared_cards_taken;
    uint16_t *card_milli; /* Taken from each numbered card. */
};

static inline size_t usage_numbered_cards(const struct usage *usage)
{
    return (size_t)MIN(usage->cards, NUMBERED_CARDS);
}

int64_t usage_free_cards(const struct usage *usage);

static inline int64_t usage_card_free(const struct usage *usage, size_t card)
{
    return MAX(MILLI - usage->card_milli[card], 0);
}

/* The numbered cards that have room for a share, as a mask. */
uint64_t usage_cards_for_share(const struct usage *usage, int64_t gpu_milli);

/* The most that one card has left, in thousandths. */
int64_t usage_largest_share(const struct usage *usage);

/* Whether single cards, and not just their sum, have room for the request. */
bool usage_cards_fit(const struct usage *usage, int64_t gpu_milli);

/* A mask: the lowest free cards for a whole request, or the tightest card for a share. It has fewer cards than asked
 * for where a pod is put on a node regardless. */
uint64_t usage_pick_cards(const struct usage *usage, int64_t gpu_milli);

void usage_count_cards(struct usage *usage, int64_t gpu_milli, uint64_t cards, int sign);

/* `sign` is 1 to add the pod and -1 to take it away. */
static inline void usage_count(struct usage *usage, const struct pod *pod, uint64_t cards, int sign)
{
    usage->requested[RESOURCE_PODS] += sign;
    usage->requested[RESOURCE_CPU] += sign * pod->demand.cpu.amount;
    usage->requested[RESOURCE_MEMORY] += sign * pod->demand.memory.amount;
    usage->placed_millicpu += sign * pod->demand.cpu.placed;
    usage->placed_memory_bytes += sign * pod->demand.memory.placed;
    FOR_EACH (other, pod->spec->other_requests)
        usage->requested[other->resource] += sign * other->amount;
    if (pod->demand.gpu_milli)
        usage_count_cards(usage, pod->demand.gpu_milli, cards, sign);
}

/* A usage with storage of its own, for what-ifs. */
struct usage_copy {
    struct usage usage;
    int64_t requested[RESOURCE_LIMIT];
    uint16_t card_milli[NUMBERED_CARDS];
};

void usage_copy(struct usage_copy *copy, const struct usage *usage, int resource_count);
