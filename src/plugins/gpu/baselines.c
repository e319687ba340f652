/* The five policies that the FGD paper compares FGD with. Mirrors random_score.go, dot_product_score.go,
 * gpu_clustering_score.go, gpu_packing_score.go and best_fit_score.go in pkg/simulator/plugin of
 * hkust-adsl/kubernetes-scheduler-simulator. The scores are coarse on purpose, because their ties are part of the
 * policies. */
#include "plugins/gpu/arguments.h"
#include "plugins/registry.h"
#include "sched/cycle.h"

/* The size of the paper's largest node. Scores for larger nodes are clamped. */
#define MAX_MILLICPU 128000.0
enum { MAX_GPU_MILLI = 8000 };

static int64_t within_range(int64_t score)
{
    return CLAMP(score, 0, SCORE_MAX);
}

static int64_t score_random(void *state, const struct cycle *cycle, const struct node *node)
{
    return (int64_t)(hash_mix(node->name_hash, cycle->pod->random_bits) >> 1);
}

static void normalize_to_winner(void *state, const struct cycle *cycle, int64_t *scores, size_t count)
{
    int64_t highest = score_range_of(scores, count).highest;
    for (size_t i = 0; i < count; i++)
        scores[i] = scores[i] == highest ? SCORE_MAX : 0;
}

const struct plugin plugin_random_score = {
    .name = "RandomScore",
    .summary = "one node that fits, drawn with equal chances",
    GPU_POLICY,
    .needs = NEEDS_RANKED_TIES,
    .score = score_random,
    .normalize = normalize_to_winner,
};

static const void *configure_dot_product(struct read_context *in, const struct doc *doc)
{
    field_choice(doc_get(doc, "dimExtMethod"), 0, NAMES("merge"), in->err);
    field_choice(doc_get(doc, "normMethod"), 0, NAMES("max"), in->err);
    return NULL;
}

static int64_t score_dot_product(void *state, const struct cycle *cycle, const struct node *node)
{
    const struct pod_requests *requests = &cycle->pod->requests;
    double cpu = ((double)node_free(node, RESOURCE_CPU) / MAX_MILLICPU) * ((double)requests->cpu.amount / MAX_MILLICPU);
    double gpu =
        ((double)node_free(node, RESOURCE_GPU) / MAX_GPU_MILLI) * ((double)requests->gpu_milli / MAX_GPU_MILLI);
    return (int64_t)(SCORE_MAX * CLAMP(1 - (cpu + gpu) / 2, 0, 1));
}

const struct plugin plugin_dot_product_score = {
    .name = "DotProductScore",
    .summary = "the least dot product of what the pod asks for and the node has free",
    .arguments = NAMES(GPU_POLICY_ARGUMENTS),
    .points = AT(SCORE),
    .needs = NEEDS_RANKED_TIES,
    .configure = configure_dot_product,
    .score = score_dot_product,
};

static enum score_plan only_for_gpu_pods(void *state, struct cycle *cycle)
{
    return cycle->pod->requests.gpu_milli ? SCORE_EACH_NODE : SCORE_SKIP;
}

/* Pods that share a card form one class, and each number of whole cards forms another. */
static int64_t score_clustering(void *state, const struct cycle *cycle, const struct node *node)
{
    bool has_own = false, has_other = false;
    for (size_t i = 0; node->requested.amounts[RESOURCE_GPU] && i < node->pods.count; i++) {
        int64_t gpu_milli = node->pods.items[i].pod->requests.gpu_milli;
        if (gpu_milli)
            *(gpu_milli / MILLI == cycle->pod->requests.gpu_milli / MILLI ? &has_own : &has_other) = true;
    }
    int64_t base = has_own ? (has_other ? 50 : 75) : (has_other ? 0 : 25);
    return within_range(base + 25 * MAX(MAX_GPU_MILLI - node_free(node, RESOURCE_GPU), 0) / MAX_GPU_MILLI);
}

const struct plugin plugin_gpu_clustering_score = {
    .name = "GpuClusteringScore",
    .summary = "keeps pods with the same kind of GPU request together",
    GPU_POLICY,
    .needs = NEEDS_RANKED_TIES,
    .pre_score = only_for_gpu_pods,
    .score = score_clustering,
};

static int64_t score_packing(void *state, const struct cycle *cycle, const struct node *node)
{
    const struct requested *requested = &node->requested;
    int64_t gpu_milli = cycle->pod->requests.gpu_milli;
    if (requested_free_cards(requested) == requested->cards)
        return MIN(MAX(33 - requested->cards, requested->cards), 33);
    uint64_t card = is_gpu_share(gpu_milli) ? requested_pick_cards(requested, gpu_milli) : 0;
    int64_t left = card ? requested_card_free(requested, bits_lowest(card)) : MILLI;
    return left == MILLI ? MAX(50 - cards_of(gpu_milli), 33) : MAX(100 - left / 100, 50);
}

const struct plugin plugin_gpu_packing_score = {
    .name = "GpuPackingScore",
    .summary = "a card in use before a free one, and a node in use before an empty one",
    GPU_POLICY,
    .needs = NEEDS_RANKED_TIES,
    .pre_score = only_for_gpu_pods,
    .score = score_packing,
};

static int64_t score_best_fit(void *state, const struct cycle *cycle, const struct node *node)
{
    const struct pod_requests *requests = &cycle->pod->requests;
    double left = 0.5 * (double)(node_free(node, RESOURCE_CPU) - requests->cpu.amount) / MAX_MILLICPU +
                  0.5 * (double)(node_free(node, RESOURCE_GPU) - requests->gpu_milli) / MAX_GPU_MILLI;
    return (int64_t)(SCORE_MAX * (1 - left));
}

static void normalize_stretching(void *state, const struct cycle *cycle, int64_t *scores, size_t count)
{
    struct score_range range = score_range_of(scores, count);
    double spread = (double)MAX(range.highest - range.lowest, 1);
    for (size_t i = 0; i < count; i++)
        scores[i] = (int64_t)((double)((scores[i] - range.lowest) * SCORE_MAX) / spread);
}

const struct plugin plugin_best_fit_score = {
    .name = "BestFitScore",
    .summary = "the node with the least CPU and GPU left after placement",
    GPU_POLICY,
    .needs = NEEDS_RANKED_TIES,
    .score = score_best_fit,
    .normalize = normalize_stretching,
};
