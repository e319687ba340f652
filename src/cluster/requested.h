/* What the pods on one node have taken, down to single GPU cards. */
#pragma once

#include "base/bits.h"
#include "model/pod.h"
#include "model/quantity.h"

/* Cards beyond these can be taken whole but not shared. */
enum { NUMBERED_CARDS = 64 };

struct requested {
    int64_t placed_millicpu, placed_memory_bytes; /* With assumed values for containers that request none. */
    int64_t *amounts;                             /* By resource. RESOURCE_PODS counts the pods. */
    int64_t cards, whole_cards_taken, shared_cards_taken;
    uint16_t *card_milli; /* Taken from each numbered card. */
};

static inline size_t requested_numbered_cards(const struct requested *requested)
{
    return (size_t)MIN(requested->cards, NUMBERED_CARDS);
}

int64_t requested_free_cards(const struct requested *requested);

static inline int64_t requested_card_free(const struct requested *requested, size_t card)
{
    return MAX(MILLI - requested->card_milli[card], 0);
}

/* The numbered cards that have room for a share, as a mask. */
uint64_t requested_cards_for_share(const struct requested *requested, int64_t gpu_milli);

/* The most that one card has left, in thousandths. */
int64_t requested_largest_share(const struct requested *requested);

/* Whether single cards, and not just their sum, have room for the request. */
bool requested_cards_fit(const struct requested *requested, int64_t gpu_milli);

/* A mask: the lowest free cards for a whole request, or the tightest card for a share. It has fewer cards than asked
 * for where a pod is put on a node regardless. */
uint64_t requested_pick_cards(const struct requested *requested, int64_t gpu_milli);

void requested_count_cards(struct requested *requested, int64_t gpu_milli, uint64_t cards, int sign);

/* `sign` is 1 to add the pod and -1 to take it away. */
static inline void requested_count(struct requested *requested, const struct pod *pod, uint64_t cards, int sign)
{
    requested->amounts[RESOURCE_PODS] += sign;
    requested->amounts[RESOURCE_CPU] += sign * pod->requests.cpu.amount;
    requested->amounts[RESOURCE_MEMORY] += sign * pod->requests.memory.amount;
    requested->placed_millicpu += sign * pod->requests.cpu.placed;
    requested->placed_memory_bytes += sign * pod->requests.memory.placed;
    FOR_EACH (other, pod->spec->other_requests)
        requested->amounts[other->resource] += sign * other->amount;
    if (pod->requests.gpu_milli)
        requested_count_cards(requested, pod->requests.gpu_milli, cards, sign);
}

/* A usage with storage of its own, for what-ifs. */
struct requested_copy {
    struct requested requested;
    int64_t amounts[RESOURCE_LIMIT];
    uint16_t card_milli[NUMBERED_CARDS];
};

void requested_copy(struct requested_copy *copy, const struct requested *requested, int resource_count);
