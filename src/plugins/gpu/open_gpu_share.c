/* Open-Gpu-Share. Mirrors pkg/simulator/plugin/open_gpu_share.go of hkust-adsl/kubernetes-scheduler-simulator. See
 * Filter and Reserve there. */
#include "plugins/gpu/arguments.h"
#include "plugins/gpu/fgd.h"
#include "plugins/registry.h"
#include "sched/fast/hooks.h"

enum card_choice { TIGHTEST, LOOSEST, AT_RANDOM, BY_FGD };

struct state {
    enum card_choice choice;
    struct fragmenter fragmenter;
};

static const void *configure(struct read_context *in, const struct doc *doc)
{
    gpu_policy_configure(in, doc);
    enum card_choice choice = (enum card_choice)field_choice(doc_get(doc, "gpuSelMethod"), TIGHTEST,
                                                             NAMES("best", "worst", "random", "FGDScore"), in->err);
    return arena_copy(&in->catalog->arena, &choice, sizeof choice);
}

static void start(void *state, const void *configured, struct cluster *cluster)
{
    *(struct state *)state = (struct state){*(const enum card_choice *)configured, {cluster->typical_pods}};
}

static void stop(void *state)
{
    fragmenter_free(&((struct state *)state)->fragmenter);
}

static enum status_code pre_filter(void *state, struct cycle *cycle)
{
    return cycle->pod->requests.gpu_milli ? STATUS_SUCCESS : STATUS_SKIP;
}

static struct status filter(void *state, const struct cycle *cycle, const struct node_view *view)
{
    return requested_cards_fit(view->requested, cycle->pod->requests.gpu_milli) ? FITS : REJECT(UNSCHEDULABLE, 0);
}

static uint64_t filter_batch(void *state, const struct cycle *cycle, size_t block, uint64_t asked)
{
    int64_t gpu_milli = cycle->pod->requests.gpu_milli;
    const struct columns *columns = &cycle->cluster->columns;
    const double *available = (gpu_milli < MILLI ? columns->largest_share : columns->free_cards) + block * WORD_BITS;
    FOR_EACH_BIT (offset, asked)
        asked &= available[offset] >= (double)gpu_milli ? UINT64_MAX : ~bit(offset);
    return asked;
}

static uint64_t resolvable_batch(void *state, const struct cycle *cycle, size_t block, uint64_t asked)
{
    return asked;
}

static uint64_t pick_card(void *context, const struct pod *pod, const struct node *node)
{
    struct state *state = context;
    uint64_t cards = requested_cards_for_share(&node->requested, pod->requests.gpu_milli), chosen = 0;
    if (state->choice == BY_FGD)
        fgd_score(&state->fragmenter, node, &pod->requests, &chosen);
    if (state->choice == AT_RANDOM && cards) {
        for (uint64_t skipped = hash_text(pod->random_bits, "card") % bits_count(cards); skipped; skipped--)
            cards &= cards - 1;
        chosen = bit(bits_lowest(cards));
    }
    FOR_EACH_BIT (card, state->choice == LOOSEST ? cards : 0)
        if (!chosen ||
            requested_card_free(&node->requested, card) > requested_card_free(&node->requested, bits_lowest(chosen)))
            chosen = bit(card);
    return chosen;
}

static const struct fast_hooks fast_hooks = {
    .filter_batch = filter_batch,
    .resolvable_batch = resolvable_batch,
};

const struct plugin plugin_open_gpu_share = {
    .name = "Open-Gpu-Share",
    .summary = "fits GPU requests card by card, and chooses the card for a share",
    .arguments = NAMES("gpuSelMethod", GPU_POLICY_ARGUMENTS),
    .points = AT(FILTER) | AT(RESERVE),
    .dependence = DEPENDS_ON_PODS,
    .needs = NEEDS_RANKED_TIES | NEEDS_TYPICAL_PODS,
    .configure = configure,
    .state_size = sizeof(struct state),
    .start = start,
    .stop = stop,
    .pre_filter = pre_filter,
    .filter = filter,
    .reasons = NAMES("node(s) had no GPU with enough room"),
    .pick_card = pick_card,
    .events_to_register = EVENT_POD_GONE | EVENT_POD_SCALED_DOWN | EVENT_NODE_ADDED,
    .fast = &fast_hooks,
};
