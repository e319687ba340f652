/* Runs one plugin's Score and NormalizeScore on a list of nodes. Mirrors RunScorePlugins in
 * pkg/scheduler/framework/runtime/framework.go. */
#include "base/check.h"
#include "sched/pipeline_parts.h"

/* kube-scheduler scores the nodes that an extender's filter sent back as Node objects, which have no pods. */
static int64_t score_as_if_empty(const struct instance *scorer, const struct cycle *cycle, const struct node *node)
{
    struct requested_copy nothing = {
        {.amounts = nothing.amounts, .cards = node->requested.cards, .card_milli = nothing.card_milli}};
    struct node empty = *node;
    empty.requested = nothing.requested;
    empty.pods.count = 0;
    empty.version = UINT64_MAX;
    return scorer->plugin->score(scorer->state, cycle, &empty);
}

/* The resource scores count a node's devices in place of the extended resources that those serve. */
static int64_t score_with_devices(const struct instance *scorer, const struct cycle *cycle, const struct node *node)
{
    struct node_with_devices copy;
    if (scorer->plugin->scores_devices_as_resources)
        node = devices_count_as_resources(&cycle->cluster->devices, node, &copy);
    return scorer->plugin->score(scorer->state, cycle, node);
}

const int64_t *run_normalize_score(struct pipeline *pipeline, const struct instance *scorer, size_t count)
{
    if (scorer->plugin->normalize)
        scorer->plugin->normalize(scorer->state, &pipeline->cycle, pipeline->scores.items, count);
    return pipeline->scores.items;
}

const int64_t *run_score_plugin(struct pipeline *pipeline, const struct instance *scorer, position_list nodes)
{
    const struct cycle *cycle = &pipeline->cycle;
    vec_reserve(&pipeline->scores, nodes.count);
    int64_t *scores = pipeline->scores.items;
    if (cycle->sees_empty_nodes) {
        for (size_t i = 0; i < nodes.count; i++)
            scores[i] = score_as_if_empty(scorer, cycle, cycle->cluster->order.items[nodes.items[i]]);
    } else if (devices_served_for(&cycle->cluster->devices, cycle->pod)) {
        for (size_t i = 0; i < nodes.count; i++)
            scores[i] = score_with_devices(scorer, cycle, cycle->cluster->order.items[nodes.items[i]]);
    } else {
        for (size_t i = 0; i < nodes.count; i++)
            scores[i] = scorer->plugin->score(scorer->state, cycle, cycle->cluster->order.items[nodes.items[i]]);
    }
    return run_normalize_score(pipeline, scorer, nodes.count);
}

void add_weighted_scores(struct pipeline *pipeline, position_list nodes, const int64_t *scores, int32_t weight)
{
    int32_t *totals = pipeline->totals.items;
    for (size_t i = 0; i < nodes.count; i++) {
        CHECK((uint64_t)scores[i] <= SCORE_MAX);
        totals[nodes.items[i]] += (int32_t)scores[i] * weight;
    }
}

void keep_scores_for_explanation(struct pipeline *pipeline, size_t index, const int64_t *scores)
{
    size_t count = pipeline->feasible_count;
    pipeline->scorers |= bit(index);
    vec_reserve(&pipeline->kept_scores, (index + 1) * count);
    memcpy(pipeline->kept_scores.items + index * count, scores, count * sizeof *scores);
}
