/* FGDScore. Mirrors pkg/simulator/plugin/fgd_score.go of hkust-adsl/kubernetes-scheduler-simulator. See Score there. */
#include "plugins/gpu/fgd.h"

#include <math.h>

#include "plugins/gpu/arguments.h"
#include "plugins/registry.h"
#include "sched/fast/hooks.h"

enum { CACHED_SCORES = 1 << 23, SCORE_BITS = 8 };

/* Cached scores by node id. Each word has the score in its low SCORE_BITS, and the node's version above them. */
typedef VEC(uint64_t) known_scores;

struct state {
    struct fragmenter fragmenter;
    struct map sizes; /* Gives each size of pod an index into `known`. */
    VEC(known_scores) known;
};

static int64_t score_trial(struct fragmenter *fragmenter, const struct node *node, struct card_trial trial)
{
    double gain = fragmentation_of(fragmenter, node) - fragmentation_with(fragmenter, node, trial);
    return (int64_t)(1 / (1 + exp(-gain / MILLI)) * SCORE_MAX);
}

int64_t fgd_score(struct fragmenter *fragmenter, const struct node *node, const struct pod_requests *requests,
                  uint64_t *card)
{
    struct card_trial trial = {requests->cpu.amount, cards_of(requests->gpu_milli), MIN(requests->gpu_milli, MILLI),
                               MILLI};
    *card = 0;
    if (!is_gpu_share(requests->gpu_milli))
        return score_trial(fragmenter, node, trial);
    int64_t best = 0;
    bool tried_a_free_one = false;
    FOR_EACH_BIT (index, requested_cards_for_share(&node->requested, requests->gpu_milli)) {
        trial.card_free = requested_card_free(&node->requested, index);
        if (trial.card_free == MILLI && tried_a_free_one)
            continue;
        tried_a_free_one |= trial.card_free == MILLI;
        int64_t score = score_trial(fragmenter, node, trial);
        if (!*card || score > best) {
            best = score;
            *card = bit(index);
        }
    }
    return best;
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    ((struct state *)state)->fragmenter.typical = cluster->typical_pods;
}

static void stop(void *context)
{
    struct state *state = context;
    FOR_EACH (scores, state->known)
        vec_free(scores);
    vec_free(&state->known);
    map_free(&state->sizes);
    fragmenter_free(&state->fragmenter);
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    return fgd_score(&((struct state *)state)->fragmenter, node, &cycle->pod->requests, &(uint64_t){0});
}

/* The cached scores for pods of this size. NULL for a new size once the cache is full. */
static uint64_t *known_for(struct state *state, const struct cycle *cycle)
{
    uint64_t key = hash_mix((uint64_t)cycle->pod->requests.cpu.amount, (uint64_t)cycle->pod->requests.gpu_milli);
    size_t nodes = cycle->cluster->nodes.count;
    if (!map_get(&state->sizes, key) && state->known.count * nodes > CACHED_SCORES)
        return NULL;
    size_t number = map_number(&state->sizes, key);
    vec_cover(&state->known, number);
    vec_cover(&state->known.items[number], nodes);
    return state->known.items[number].items;
}

/* A placement changes one node, so nearly every score is known from the last pod of this size. */
static void score_list(void *state, const struct cycle *cycle, position_list nodes, int64_t *scores)
{
    uint64_t *known = known_for(state, cycle);
    FOR_EACH (position, nodes) {
        const struct node *node = cycle->cluster->order.items[*position];
        uint64_t unknown = 0, *entry = known ? &known[node->id] : &unknown;
        if (*entry >> SCORE_BITS != node->version)
            *entry = node->version << SCORE_BITS | (uint64_t)score(state, cycle, node);
        *scores++ = (int64_t)(*entry & bits_below(SCORE_BITS));
    }
}

static const struct fast_hooks fast_hooks = {
    .score_list = score_list,
};

const struct plugin plugin_fgd_score = {
    .name = "FGDScore",
    .summary = "the node where GPU fragmentation grows least",
    GPU_POLICY,
    .needs = NEEDS_RANKED_TIES | NEEDS_TYPICAL_PODS,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .score = score,
    .fast = &fast_hooks,
};
