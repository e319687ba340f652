/* What the pods on one node have requested, down to single GPU cards: upstream's NodeInfo.Requested and
 * NonZeroRequested. */
#pragma once

#include "base/bits.h"
#include "model/pod.h"
#include "model/quantity.h"

/* A node's first 64 cards are tracked one by one. Further cards can be taken whole, but not shared. */
enum { NUMBERED_CARDS = 64 };

struct requested {
    int64_t placed_millicpu, placed_memory_bytes; /* With default requests for containers that have none. */
    int64_t *amounts;                             /* By resource. RESOURCE_PODS counts the pods. */
    int64_t cards, whole_cards_taken, shared_cards_taken;
    uint16_t *card_milli; /* Taken from each numbered card. */
};

static inline size_t requested_numbered_cards(const struct requested *requested)
{
    return (size_t)MIN(requested->cards, NUMBERED_CARDS);
}

/* How many cards no pod uses at all. */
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

/* Chooses cards, as a mask: the lowest free ones for whole cards, or the fullest one that fits for a share. The mask
 * has too few cards if the pod is put on a node where it does not fit. */
uint64_t requested_pick_cards(const struct requested *requested, int64_t gpu_milli);

/* The GPU part of requested_count. */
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

/* A `struct requested` with its own arrays, which a what-if can change. */
struct requested_copy {
    struct requested requested;
    int64_t amounts[RESOURCE_LIMIT];
    uint16_t card_milli[NUMBERED_CARDS];
};

void requested_copy(struct requested_copy *copy, const struct requested *requested, int resource_count);
