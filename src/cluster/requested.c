/* Fits GPU requests to a node's cards, and counts them. */
#include "cluster/requested.h"

int64_t requested_free_cards(const struct requested *requested)
{
    return requested->cards - requested->whole_cards_taken - requested->shared_cards_taken;
}

uint64_t requested_cards_for_share(const struct requested *requested, int64_t gpu_milli)
{
    uint64_t cards = 0;
    for (size_t card = 0; card < requested_numbered_cards(requested); card++)
        if (requested_card_free(requested, card) >= gpu_milli &&
            (requested->card_milli[card] || requested_free_cards(requested) > 0))
            cards |= bit(card);
    return cards;
}

static uint64_t tightest_card(const struct requested *requested, int64_t gpu_milli)
{
    uint64_t best = 0;
    FOR_EACH_BIT (card, requested_cards_for_share(requested, gpu_milli))
        if (!best || requested->card_milli[card] > requested->card_milli[bits_lowest(best)])
            best = bit(card);
    return best;
}

int64_t requested_largest_share(const struct requested *requested)
{
    int min_taken = MILLI, counts_from = requested_free_cards(requested) > 0 ? 0 : 1;
    for (size_t card = 0; card < requested_numbered_cards(requested); card++)
        if (requested->card_milli[card] >= counts_from)
            min_taken = MIN(min_taken, requested->card_milli[card]);
    return MILLI - min_taken;
}

bool requested_cards_fit(const struct requested *requested, int64_t gpu_milli)
{
    return gpu_milli < MILLI ? requested_largest_share(requested) >= gpu_milli
                             : requested_free_cards(requested) >= gpu_milli / MILLI;
}

uint64_t requested_pick_cards(const struct requested *requested, int64_t gpu_milli)
{
    if (!gpu_milli)
        return 0;
    if (gpu_milli < MILLI)
        return tightest_card(requested, gpu_milli);
    uint64_t cards = 0;
    int64_t wanted = gpu_milli / MILLI;
    /* Unnumbered cards go first, so that the ones which can be shared stay free. */
    int64_t numbered_whole = 0;
    for (size_t card = 0; card < requested_numbered_cards(requested); card++)
        numbered_whole += requested->card_milli[card] != 0;
    numbered_whole -= requested->shared_cards_taken;
    wanted -= MAX(0, requested->cards - NUMBERED_CARDS - (requested->whole_cards_taken - numbered_whole));
    for (size_t card = 0; card < requested_numbered_cards(requested) && wanted > 0; card++) {
        if (!requested->card_milli[card]) {
            cards |= bit(card);
            wanted--;
        }
    }
    return cards;
}

void requested_count_cards(struct requested *requested, int64_t gpu_milli, uint64_t cards, int sign)
{
    requested->amounts[RESOURCE_GPU] += sign * gpu_milli;
    requested->whole_cards_taken += sign * (gpu_milli / MILLI);
    FOR_EACH_BIT (card, cards) {
        bool was_taken = requested->card_milli[card];
        requested->card_milli[card] = (uint16_t)(requested->card_milli[card] + sign * MIN(gpu_milli, MILLI));
        if (gpu_milli < MILLI)
            requested->shared_cards_taken += (requested->card_milli[card] != 0) - was_taken;
    }
}

void requested_copy(struct requested_copy *copy, const struct requested *requested, int resource_count)
{
    copy->requested = *requested;
    copy->requested.amounts = memcpy(copy->amounts, requested->amounts, (size_t)resource_count * sizeof *copy->amounts);
    copy->requested.card_milli = copy->card_milli;
    /* A node may have lost cards that are still in use. */
    if (requested->card_milli)
        memcpy(copy->card_milli, requested->card_milli, sizeof copy->card_milli);
}
