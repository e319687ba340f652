/* Records what the filters said about each node in one cycle. This is upstream's Diagnosis, with its NodeToStatus and
 * UnschedulablePlugins, kept as bit sets by the nodes' positions. */
#include "sched/pipeline_parts.h"

static void clear_bits(bit_array *bits, size_t words)
{
    vec_reserve(bits, words + 1);
    memset(bits->items, 0, words * sizeof *bits->items);
}

void pipeline_clear_statuses(struct pipeline *pipeline)
{
    size_t blocks = pipeline->cycle.cluster->columns.blocks;
    clear_bits(&pipeline->examined, blocks);
    clear_bits(&pipeline->feasible, blocks);
    clear_bits(&pipeline->resolvable, blocks);
    vec_reserve(&pipeline->rejected, blocks * pipeline->filters.count + 1);
    pipeline->feasible_count = 0;
    pipeline->feasible_nodes_are_listed = pipeline->resolvable_is_complete = false;
}

static void record_rejection(struct pipeline *pipeline, const struct node *node, struct filter_result filter_result)
{
    size_t block = node->position / WORD_BITS, index = 0;
    while (pipeline->filters.items[index]->slot != filter_result.slot)
        index++;
    pipeline_visit_block(pipeline, block, bit(node->position))[index] |= bit(node->position);
    if (filter_result.status.code == STATUS_UNSCHEDULABLE)
        pipeline->resolvable.items[block] |= bit(node->position);
}

bool pipeline_examine_node(struct pipeline *pipeline, const struct node *node, size_t wanted)
{
    struct filter_result filter_result = pipeline_filter_node(pipeline, node);
    if (filter_result.status.code != STATUS_SUCCESS) {
        record_rejection(pipeline, node, filter_result);
        return false;
    }
    if (pipeline->feasible_count < wanted) {
        pipeline_visit_block(pipeline, node->position / WORD_BITS, bit(node->position));
        bits_assign(pipeline->feasible.items, node->position, true);
        pipeline->feasible_count++;
    }
    return true;
}

uint64_t pipeline_rejectors(struct pipeline *pipeline)
{
    if (pipeline->pre_filter_rejector)
        return bit(pipeline->pre_filter_rejector->slot);
    uint64_t rejectors = (pipeline->restricting_plugin ? bit(pipeline->restricting_plugin->slot) : 0) |
                         (pipeline->dropped.count ? bit(pipeline->extender->slot) : 0);
    for (size_t block = 0; block < pipeline->cycle.cluster->columns.blocks; block++)
        for (size_t i = 0; pipeline->examined.items[block] && i < pipeline->filters.count; i++)
            rejectors |= pipeline_rejected(pipeline, block)[i] ? bit(pipeline->filters.items[i]->slot) : 0;
    return rejectors;
}

size_t cycle_feasible_count(const struct cycle *cycle)
{
    return cycle->pipeline->feasible_count;
}

position_list cycle_feasible(const struct cycle *cycle)
{
    struct pipeline *pipeline = cycle->pipeline;
    if (!pipeline->feasible_nodes_are_listed) {
        vec_reserve(&pipeline->feasible_nodes, pipeline->feasible_count);
        uint32_t *next = pipeline->feasible_nodes.items;
        for (size_t block = 0; block < cycle->cluster->columns.blocks; block++)
            FOR_EACH_BIT (offset, pipeline->feasible.items[block])
                *next++ = (uint32_t)(block * WORD_BITS + offset);
        pipeline->feasible_nodes_are_listed = true;
    }
    return (position_list){pipeline->feasible_nodes.items, pipeline->feasible_count};
}
