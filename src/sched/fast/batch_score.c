/* Scores nodes and picks the best in batches. When a fair share of the visited nodes is feasible, it is quicker to
 * score every visited node with vector instructions than to score only the feasible ones one by one. An infeasible node
 * starts with a total so low that it cannot win. */
#include "base/lanes.h"
#include "sched/fast/engine.h"

enum {
    INFEASIBLE = -(1 << 30), /* Stays negative whatever is added. */
    BATCH_SPEEDUP = 8,       /* How many nodes a batch scores in the time of one per-node call, roughly. */
};

static size_t round_up(size_t position)
{
    return (position + LANES - 1) / LANES * LANES;
}

static struct spans walked_spans(const struct pipeline *pipeline)
{
    size_t count = pipeline->cycle.cluster->order.count;
    size_t begin = pipeline->fast.first_position / LANES * LANES,
           end = pipeline->fast.first_position + pipeline->fast.walk_length;
    if (end <= count)
        return (struct spans){1, {{begin, round_up(end)}}};
    if (round_up(end - count) >= begin)
        return (struct spans){1, {{0, round_up(count)}}};
    return (struct spans){2, {{0, round_up(end - count)}, {begin, round_up(count)}}};
}

ALWAYS_INLINE bool clear_totals(enum kernel kernel, const uint64_t *feasible, struct span span,
                                int32_t *restrict totals)
{
    for (size_t position = span.begin; position < span.end; position += LANES) {
        static const int32_t lane_bits[LANES] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
        int32_t lanes = (int32_t)(feasible[position / WORD_BITS] >> position % WORD_BITS & 0xffff);
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++)
            totals[position + lane] = lanes & lane_bits[lane] ? 0 : INFEASIBLE;
    }
    return true;
}
PER_KERNEL(bool, clear_totals, (const uint64_t *feasible, struct span span, int32_t *totals), feasible, span, totals);

bool fast_begin_scoring(struct pipeline *pipeline)
{
    struct spans *spans = &pipeline->fast.spans;
    spans->count = 0;
    if (pipeline->feasible_count < 2 || pipeline->feasible_count * BATCH_SPEEDUP <= pipeline->fast.walk_length)
        return false;
    *spans = walked_spans(pipeline);
    vec_reserve(&pipeline->totals, round_up(pipeline->cycle.cluster->order.count));
    for (size_t i = 0; i < spans->count; i++)
        clear_totals_by_kernel[pipeline->cycle.kernel](pipeline->feasible.items, spans->items[i],
                                                       pipeline->totals.items);
    return true;
}

const int64_t *fast_list_scores(struct pipeline *pipeline, const struct instance *scorer, position_list nodes)
{
    const struct fast_hooks *hooks = fast_hooks_of(scorer->plugin);
    if (!hooks->score_list)
        return NULL;
    vec_reserve(&pipeline->scores, nodes.count);
    hooks->score_list(scorer->state, &pipeline->cycle, nodes, pipeline->scores.items);
    return run_normalize_score(pipeline, scorer, nodes.count);
}

/* Lists the feasible nodes that have a score of their own, and then one usual node. Returns whether there is a usual
 * one. */
static bool list_unusual(struct pipeline *pipeline, const struct instance *scorer)
{
    vec_reserve(&pipeline->fast.unusual_nodes, pipeline->feasible_count);
    uint32_t *next = pipeline->fast.unusual_nodes.items, usual = UINT32_MAX;
    for (size_t block = 0; block < pipeline->cycle.cluster->columns.blocks; block++) {
        uint64_t feasible = pipeline->feasible.items[block];
        uint64_t unusual =
            feasible ? scorer->plugin->fast->unusual_batch(scorer->state, &pipeline->cycle, block, feasible) : 0;
        FOR_EACH_BIT (offset, unusual)
            *next++ = (uint32_t)(block * WORD_BITS + offset);
        if (feasible != unusual)
            usual = (uint32_t)(block * WORD_BITS + bits_lowest(feasible & ~unusual));
    }
    if (usual != UINT32_MAX)
        *next++ = usual;
    pipeline->fast.unusual_nodes.count = (size_t)(next - pipeline->fast.unusual_nodes.items);
    return usual != UINT32_MAX;
}

/* Scores the unusual nodes one by one, and gives all other nodes the score of the one usual node. */
static void score_unusual_nodes(struct pipeline *pipeline, const struct instance *scorer, const struct spans *spans)
{
    bool has_usual = list_unusual(pipeline, scorer);
    position_list nodes = {pipeline->fast.unusual_nodes.items, pipeline->fast.unusual_nodes.count};
    const int64_t *scores = fast_list_scores(pipeline, scorer, nodes);
    int32_t *totals = pipeline->totals.items;
    int32_t usual = has_usual ? (int32_t)scores[nodes.count - 1] * scorer->weight : 0;
    add_weighted_scores(pipeline, nodes, scores, scorer->weight);
    if (!usual)
        return;
    FOR_EACH (position, nodes)
        totals[*position] -= usual;
    for (const struct span *span = spans->items; span < spans->items + spans->count; span++)
        for (size_t position = span->begin; position < span->end; position++)
            totals[position] += usual;
}

static bool score_in_batches(struct pipeline *pipeline, const struct instance *scorer, const struct spans *spans)
{
    for (size_t i = 0; i < spans->count; i++)
        if (!scorer->plugin->fast->score_batch(scorer->state, &pipeline->cycle, spans->items[i], scorer->weight,
                                               pipeline->totals.items))
            return false;
    return spans->count;
}

bool fast_add_scores(struct pipeline *pipeline, const struct instance *scorer, enum score_plan plan)
{
    const struct fast_hooks *hooks = fast_hooks_of(scorer->plugin);
    const struct spans *spans = &pipeline->fast.spans;
    /* Adding the same score to every node would not change which one wins. */
    if (plan == SCORE_UNIFORM)
        return true;
    if (spans->count && hooks->unusual_batch) {
        score_unusual_nodes(pipeline, scorer, spans);
        return true;
    }
    if (hooks->score_batch && score_in_batches(pipeline, scorer, spans))
        return true;
    if (!hooks->score_list)
        return false;
    position_list feasible = cycle_feasible(&pipeline->cycle);
    add_weighted_scores(pipeline, feasible, fast_list_scores(pipeline, scorer, feasible), scorer->weight);
    return true;
}

ALWAYS_INLINE struct best_node select_in_span(enum kernel kernel, const struct cycle *cycle, const int32_t *totals,
                                              struct span span, struct best_node best_so_far)
{
    int32_t best = best_so_far.total;
    for (size_t position = span.begin; position < span.end; position++)
        best = MAX(best, totals[position]);
    for (size_t begin = span.begin; begin < span.end; begin += WORD_BITS) {
        uint64_t tied = 0;
        for (size_t offset = 0; offset < MIN(WORD_BITS, span.end - begin); offset += LANES)
            tied |= lanes_above(kernel, totals + begin + offset, best - 1) << offset;
        FOR_EACH_BIT (offset, tied)
            best_node_consider(&best_so_far, cycle, best, begin + offset);
    }
    return best_so_far;
}
PER_KERNEL(struct best_node, select_in_span,
           (const struct cycle *cycle, const int32_t *totals, struct span span, struct best_node best_so_far), cycle,
           totals, span, best_so_far);

bool fast_select_host(const struct pipeline *pipeline, struct best_node *best)
{
    const struct cycle *cycle = &pipeline->cycle;
    const struct spans *spans = &pipeline->fast.spans;
    for (size_t i = 0; i < spans->count; i++)
        *best = select_in_span_by_kernel[cycle->kernel](cycle, pipeline->totals.items, spans->items[i], *best);
    return spans->count;
}
