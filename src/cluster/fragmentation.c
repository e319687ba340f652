/* Computes a node's GPU fragmentation, and caches its counts of cards until the node changes. */
#include "cluster/fragmentation.h"

/* For one typical pod: how many of a node's cards have enough left for it, and how much is free on the other cards. */
struct card_fit {
    int64_t large_enough, in_smaller_ones;
    bool is_allowed;
};

struct fragmented_node {
    uint64_t version;
    const struct node_spec *spec;
    int64_t free_milli;
    double amount;
    struct card_fit *fits;
};

/* Rounding makes the published scores depend on the order of summation. So each of the paper's classes is summed
 * separately, and the sums are added in this order. */
enum { LACKS_BOTH, LACKS_CARDS, LACKS_CPU, WANTS_NO_GPU, WANTS_NO_GPU_LACKS_CPU, HAS_NO_ACCESS, CLASSES };

static double add_up(const struct fragmenter *fragmenter, const struct fragmented_node *known, int64_t free_millicpu,
                     struct card_trial trial)
{
    double sums[CLASSES] = {0}, total = 0, free_milli = (double)(known->free_milli - trial.cards * trial.card_milli);
    int64_t left = trial.card_free - trial.card_milli;
    const struct card_fit *next = known->fits;
    FOR_EACH (pod, fragmenter->typical) {
        struct card_fit fit = *next++;
        bool has_cpu = free_millicpu - trial.millicpu >= pod->millicpu;
        if (left < pod->card_milli) {
            bool was_large_enough = trial.card_free >= pod->card_milli;
            fit.large_enough -= was_large_enough ? trial.cards : 0;
            fit.in_smaller_ones += trial.cards * (was_large_enough ? left : -trial.card_milli);
        }
        if (!pod->cards)
            sums[has_cpu ? WANTS_NO_GPU : WANTS_NO_GPU_LACKS_CPU] += pod->weight * free_milli;
        else if (!fit.is_allowed)
            sums[HAS_NO_ACCESS] += pod->weight * free_milli;
        else if (fit.large_enough < pod->cards)
            sums[has_cpu ? LACKS_CARDS : LACKS_BOTH] += pod->weight * free_milli;
        else if (has_cpu)
            sums[LACKS_CARDS] += pod->weight * (double)fit.in_smaller_ones;
        else
            sums[LACKS_CPU] += pod->weight * free_milli;
    }
    for (size_t class = 0; class < CLASSES; class ++)
        total += sums[class];
    return total;
}

static void count_cards(const struct fragmenter *fragmenter, struct fragmented_node *known, const struct node *node)
{
    int64_t whole = MAX(requested_free_cards(&node->requested), 0);
    known->free_milli = whole * MILLI;
    for (size_t i = 0; i < fragmenter->typical.count; i++) {
        const struct node_affinity *affinity = fragmenter->typical.items[i].affinity;
        known->fits[i] =
            (struct card_fit){whole, 0,
                              known->spec == node->spec ? known->fits[i].is_allowed
                                                        : !affinity || node_affinity_allows(affinity, node->spec)};
    }
    for (size_t card = 0; card < requested_numbered_cards(&node->requested); card++) {
        int64_t left = requested_card_free(&node->requested, card);
        if (!left || left == MILLI)
            continue;
        known->free_milli += left;
        for (size_t i = 0; i < fragmenter->typical.count; i++) {
            bool is_large_enough = left >= fragmenter->typical.items[i].card_milli;
            known->fits[i].large_enough += is_large_enough;
            known->fits[i].in_smaller_ones += is_large_enough ? 0 : left;
        }
    }
}

static const struct fragmented_node *refresh_node(struct fragmenter *fragmenter, const struct node *node)
{
    vec_cover(&fragmenter->nodes, node->id);
    struct fragmented_node *known = &fragmenter->nodes.items[node->id];
    if (known->version == node->version)
        return known;
    if (!known->fits)
        known->fits = arena_new(&fragmenter->arena, struct card_fit, fragmenter->typical.count);
    count_cards(fragmenter, known, node);
    known->version = node->version;
    known->spec = node->spec;
    known->amount = add_up(fragmenter, known, node_free(node, RESOURCE_CPU), (struct card_trial){0});
    return known;
}

double fragmentation_of(struct fragmenter *fragmenter, const struct node *node)
{
    return node->requested.cards ? refresh_node(fragmenter, node)->amount : 0;
}

double fragmentation_with(struct fragmenter *fragmenter, const struct node *node, struct card_trial trial)
{
    return node->requested.cards
               ? add_up(fragmenter, refresh_node(fragmenter, node), node_free(node, RESOURCE_CPU), trial)
               : 0;
}

void fragmenter_free(struct fragmenter *fragmenter)
{
    vec_free(&fragmenter->nodes);
    arena_free(&fragmenter->arena);
}
