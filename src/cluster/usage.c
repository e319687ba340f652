#include "cluster/usage.h"

int64_t usage_free_cards(const struct usage *usage)
{
    return usage->cards - usage->whole_cards_taken - usage->shared_cards_taken;
}

uint64_t usage_cards_for_share(const struct usage *usage, int64_t gpu_milli)
{
    uint64_t cards = 0;
    for (size_t card = 0; card < usage_numbered_cards(usage); card++)
        if (usage_card_free(usage, card) >= gpu_milli && (usage->card_milli[card] || usage_free_cards(usage) > 0))
            cards |= bit(card);
    return cards;
}

static uint64_t tightest_card(const struct usage *usage, int64_t gpu_milli)
{
    uint64_t best = 0;
    FOR_EACH_BIT (card, usage_cards_for_share(usage, gpu_milli))
        if (!best || usage->card_milli[card] > usage->card_milli[bits_lowest(best)])
            best = bit(card);
    return best;
}

int64_t usage_largest_share(const struct usage *usage)
{
    int least_taken = MILLI, counts_from = usage_free_cards(usage) > 0 ? 0 : 1;
    for (size_t card = 0; card < usage_numbered_cards(usage); card++)
        if (usage->card_milli[card] >= counts_from)
            least_taken = MIN(least_taken, usage->card_milli[card]);
    return MILLI - least_taken;
}

bool usage_cards_fit(const struct usage *usage, int64_t gpu_milli)
{
    return gpu_milli < MILLI ? usage_largest_share(usage) >= gpu_milli : usage_free_cards(usage) >= gpu_milli / MILLI;
}

uint64_t usage_pick_cards(const struct usage *usage, int64_t gpu_milli)
{
    if (!gpu_milli)
        return 0;
    if (gpu_milli < MILLI)
        return tightest_card(usage, gpu_milli);
    uint64_t cards = 0;
    int64_t wanted = gpu_milli / MILLI;
    /* Unnumbered cards go first, so that the ones which can be shared stay free. */
    int64_t numbered_whole = 0;
    for (size_t card = 0; card < usage_numbered_cards(usage); card++)
        numbered_whole += usage->card_milli[card] != 0;
    numbered_whole -= usage->shared_cards_taken;
    wanted -= MAX(0, usage->cards - NUMBERED_CARDS - (usage->whole_cards_taken - numbered_whole));
    for (size_t card = 0; card < usage_numbered_cards(usage) && wanted > 0; card++) {
        if (!usage->card_milli[card]) {
            cards |= bit(card);
            wanted--;
        }
    }
    return cards;
}

void usage_count_cards(struct usage *usage, int64_t gpu_milli, uint64_t cards, int sign)
{
    usage->requested[RESOURCE_GPU] += sign * gpu_milli;
    usage->whole_cards_taken += sign * (gpu_milli / MILLI);
    FOR_EACH_BIT (card, cards) {
        bool was_taken = usage->card_milli[card];
        usage->card_milli[card] = (uint16_t)(usage->card_milli[card] + sign * MIN(gpu_milli, MILLI));
        if (gpu_milli < MILLI)
            usage->shared_cards_taken += (usage->card_milli[card] != 0) - was_taken;
    }
}

void usage_copy(struct usage_copy *copy, const struct usage *usage, int resource_count)
{
    copy->usage = *usage;
    copy->usage.requested = memcpy(copy->requested, usage->requested, (size_t)resource_count * sizeof *copy->requested);
    copy->usage.card_milli = copy->card_milli;
    /* A node may have lost cards that are still in use. */
    if (usage->card_milli)
        memcpy(copy->card_milli, usage->card_milli, sizeof copy->card_milli);
}
