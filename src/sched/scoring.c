/* Adds up the plugins' scores for the feasible nodes, and picks the best. */
#include "base/check.h"
#include "base/lanes.h"
#include "sched/pipeline_parts.h"

enum {
    INFEASIBLE = -(1 << 30), /* Stays negative whatever is added. */
    BATCH_SPEEDUP = 8,       /* How many nodes a batch scores in the time of one per-node call, roughly. */
};

/* The walk, which may have wrapped around, as one or two spans that do not overlap. */
struct spans {
    size_t count;
    struct span items[2];
};

static size_t round_up(size_t position)
{
    return (position + LANES - 1) / LANES * LANES;
}

static struct spans walked_spans(const struct pipeline *pipeline)
{
    size_t count = pipeline->cycle.cluster->order.count;
    size_t begin = pipeline->first_position / LANES * LANES, end = pipeline->first_position + pipeline->walk_length;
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

struct pick {
    int32_t total;
    uint64_t draw;
    size_t position;
};

/* Among equal totals the highest draw wins, which is uniform and does not depend on the order of looking. */
static void consider(struct pick *pick, int32_t total, uint64_t draw, size_t position)
{
    if (total > pick->total || (total == pick->total && draw >= pick->draw))
        *pick = (struct pick){total, draw, position};
}

ALWAYS_INLINE struct pick pick_in_span(enum kernel kernel, const struct cycle *cycle, const int32_t *totals,
                                       struct span span, struct pick pick)
{
    int32_t best = pick.total;
    for (size_t position = span.begin; position < span.end; position++)
        best = MAX(best, totals[position]);
    for (size_t begin = span.begin; begin < span.end; begin += WORD_BITS) {
        uint64_t tied = 0;
        for (size_t offset = 0; offset < MIN(WORD_BITS, span.end - begin); offset += LANES)
            tied |= lanes_above(kernel, totals + begin + offset, best - 1) << offset;
        FOR_EACH_BIT (offset, tied)
            consider(&pick, best, hash_mix(cycle->tie_key, cycle->cluster->columns.name_hashes[begin + offset]),
                     begin + offset);
    }
    return pick;
}
PER_KERNEL(struct pick, pick_in_span,
           (const struct cycle *cycle, const int32_t *totals, struct span span, struct pick pick), cycle, totals, span,
           pick);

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

static const int64_t *list_scores(struct pipeline *pipeline, const struct instance *scorer, position_list feasible)
{
    const struct cycle *cycle = &pipeline->cycle;
    vec_reserve(&pipeline->scores, feasible.count);
    int64_t *scores = pipeline->scores.items;
    if (cycle->takes_shortcuts && scorer->plugin->score_list) {
        scorer->plugin->score_list(scorer->state, cycle, feasible, scores);
    } else if (cycle->sees_empty_nodes) {
        for (size_t i = 0; i < feasible.count; i++)
            scores[i] = score_as_if_empty(scorer, cycle, cycle->cluster->order.items[feasible.items[i]]);
    } else {
        for (size_t i = 0; i < feasible.count; i++)
            scores[i] = scorer->plugin->score(scorer->state, cycle, cycle->cluster->order.items[feasible.items[i]]);
    }
    if (scorer->plugin->normalize)
        scorer->plugin->normalize(scorer->state, cycle, scores, feasible.count);
    return scores;
}

const int64_t *pipeline_scores_by(struct pipeline *pipeline, const char *plugin_name)
{
    const struct hook_list *scorers = &pipeline->hooks[POINT_SCORE];
    for (size_t i = 0; i < scorers->count; i++) {
        const struct instance *scorer = scorers->items[i];
        if (strcmp(scorer->plugin->name, plugin_name) == 0 && scorer->has_pre_score &&
            scorer->plugin->pre_score(scorer->state, &pipeline->cycle) == SCORE_EACH_NODE)
            return list_scores(pipeline, scorer, cycle_feasible(&pipeline->cycle));
    }
    return NULL;
}

static void add_listed(struct pipeline *pipeline, position_list nodes, const int64_t *scores, int32_t weight)
{
    int32_t *totals = pipeline->totals.items;
    for (size_t i = 0; i < nodes.count; i++) {
        CHECK((uint64_t)scores[i] <= SCORE_MAX);
        totals[nodes.items[i]] += (int32_t)scores[i] * weight;
    }
}

static void score_each_node(struct pipeline *pipeline, const struct instance *scorer, size_t index)
{
    const struct cycle *cycle = &pipeline->cycle;
    position_list feasible = cycle_feasible(cycle);
    const int64_t *scores = list_scores(pipeline, scorer, feasible);
    add_listed(pipeline, feasible, scores, scorer->weight);
    if (cycle->post_filter_text) {
        vec_reserve(&pipeline->kept_scores, (index + 1) * feasible.count);
        memcpy(pipeline->kept_scores.items + index * feasible.count, scores, feasible.count * sizeof *scores);
    }
}

/* Lists the unusual nodes, and then one of the others. Returns whether there is one. */
static bool list_unusual(struct pipeline *pipeline, const struct instance *scorer)
{
    vec_reserve(&pipeline->unusual_nodes, pipeline->feasible_count);
    uint32_t *next = pipeline->unusual_nodes.items, usual = UINT32_MAX;
    for (size_t block = 0; block < pipeline->cycle.cluster->columns.blocks; block++) {
        uint64_t feasible = pipeline->feasible.items[block];
        uint64_t unusual =
            feasible ? scorer->plugin->unusual_batch(scorer->state, &pipeline->cycle, block, feasible) : 0;
        FOR_EACH_BIT (offset, unusual)
            *next++ = (uint32_t)(block * WORD_BITS + offset);
        if (feasible != unusual)
            usual = (uint32_t)(block * WORD_BITS + bits_lowest(feasible & ~unusual));
    }
    if (usual != UINT32_MAX)
        *next++ = usual;
    pipeline->unusual_nodes.count = (size_t)(next - pipeline->unusual_nodes.items);
    return usual != UINT32_MAX;
}

static void score_unusual_nodes(struct pipeline *pipeline, const struct instance *scorer, const struct spans *spans)
{
    bool has_usual = list_unusual(pipeline, scorer);
    position_list nodes = {pipeline->unusual_nodes.items, pipeline->unusual_nodes.count};
    const int64_t *scores = list_scores(pipeline, scorer, nodes);
    int32_t *totals = pipeline->totals.items;
    int32_t usual = has_usual ? (int32_t)scores[nodes.count - 1] * scorer->weight : 0;
    add_listed(pipeline, nodes, scores, scorer->weight);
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
        if (!scorer->plugin->score_batch ||
            !scorer->plugin->score_batch(scorer->state, &pipeline->cycle, spans->items[i], scorer->weight,
                                         pipeline->totals.items))
            return false;
    return spans->count;
}

static bool extender_prioritize(struct pipeline *pipeline, const struct spans *spans)
{
    const struct hook_list *scorers = &pipeline->hooks[POINT_SCORE];
    for (size_t i = 0; i < scorers->count; i++) {
        const struct instance *scorer = scorers->items[i];
        if (!scorer->has_pre_score && scorer->plugin->error_without_pre_score) {
            pipeline->error_plugin = scorer->plugin->name;
            pipeline->error_text = scorer->plugin->error_without_pre_score;
            pipeline->error_in_score = true;
            return false;
        }
        enum score_plan plan =
            scorer->plugin->pre_score ? scorer->plugin->pre_score(scorer->state, &pipeline->cycle) : SCORE_EACH_NODE;
        if (plan == SCORE_SKIP || (plan == SCORE_UNIFORM && pipeline->cycle.takes_shortcuts))
            continue;
        pipeline->scorers |= bit(i);
        if (spans->count && scorer->plugin->unusual_batch)
            score_unusual_nodes(pipeline, scorer, spans);
        else if (!score_in_batches(pipeline, scorer, spans))
            score_each_node(pipeline, scorer, i);
    }
    pipeline_add_extender_scores(pipeline);
    return !pipeline->error_text;
}

struct node *pipeline_score(struct pipeline *pipeline)
{
    const struct cycle *cycle = &pipeline->cycle;
    const struct cluster *cluster = cycle->cluster;
    bool dense = cycle->takes_shortcuts && pipeline->feasible_count > 1 &&
                 pipeline->feasible_count * BATCH_SPEEDUP > pipeline->walk_length;
    struct spans spans = dense ? walked_spans(pipeline) : (struct spans){0};
    vec_reserve(&pipeline->totals, round_up(cluster->order.count));
    int32_t *totals = pipeline->totals.items;
    for (size_t i = 0; i < spans.count; i++)
        clear_totals_by_kernel[cycle->kernel](pipeline->feasible.items, spans.items[i], totals);
    position_list listed = dense ? (position_list){0} : cycle_feasible(cycle);
    FOR_EACH (position, listed)
        totals[*position] = 0;
    if (pipeline->feasible_count > 1 && !extender_prioritize(pipeline, &spans))
        return NULL;
    struct pick pick = {0};
    for (size_t i = 0; i < spans.count; i++)
        pick = pick_in_span_by_kernel[cycle->kernel](cycle, totals, spans.items[i], pick);
    FOR_EACH (position, listed)
        consider(&pick, totals[*position], hash_mix(cycle->tie_key, cluster->columns.name_hashes[*position]),
                 *position);
    prefetch(cluster->order.items[pick.position], sizeof(struct node));
    return cluster->order.items[pick.position];
}
