/* Runs the filters on 64 nodes at a time. It finds the same feasible nodes, records the same rejections and stops at
 * the same node as the plain loop in schedule_one.c. */
#include "sched/fast/caches.h"

bool fast_can_filter(const struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->filters.count; i++)
        if (!pipeline->filters.items[i]->has_pre_filter && pipeline->filters.items[i]->plugin->error_without_pre_filter)
            return false;
    return true;
}

/* Filters nodes that have nominated pods one by one, as the plain loop does. Returns those that fit. */
static uint64_t filter_with_nominees(struct pipeline *pipeline, size_t block, uint64_t nodes)
{
    uint64_t passing = 0;
    FOR_EACH_BIT (offset, nodes) {
        const struct node *node = pipeline->cycle.cluster->order.items[block * WORD_BITS + offset];
        passing |= pipeline_examine_node(pipeline, node, 0) ? bit(offset) : 0;
    }
    return passing;
}

/* Stands in for filter_batch in a plugin that has none. */
static uint64_t filter_each(struct pipeline *pipeline, const struct instance *filter, size_t block, uint64_t nodes)
{
    uint64_t passing = 0;
    FOR_EACH_BIT (offset, nodes) {
        const struct node *node = pipeline->cycle.cluster->order.items[block * WORD_BITS + offset];
        enum status_code code = filter->plugin
                                    ->filter(filter->state, &pipeline->cycle,
                                             &(struct node_view){.node = node, .requested = &node->requested})
                                    .code;
        passing |= code == STATUS_SUCCESS ? bit(offset) : 0;
        pipeline->resolvable.items[block] |= code == STATUS_UNSCHEDULABLE ? bit(offset) : 0;
    }
    return passing;
}

/* Returns those of the nodes that lack CPU or memory once their nominated pods are counted. It takes only nodes on
 * which the pod has to yield to every nominated pod. */
static uint64_t claimed_nodes(struct pipeline *pipeline, size_t block, uint64_t nodes)
{
    const struct cycle *cycle = &pipeline->cycle;
    const struct columns *columns = &cycle->cluster->columns;
    const struct column *cpu = &columns->resources[RESOURCE_CPU], *memory = &columns->resources[RESOURCE_MEMORY];
    struct resources need = pipeline_min_free_resources(pipeline, cycle->pod);
    uint64_t claimed = 0;
    FOR_EACH_BIT (offset, cpu->exact && memory->exact ? nodes : 0) {
        size_t at = block * WORD_BITS + offset;
        bool is_short =
            (need.millicpu && cpu->free[at] - columns->claimed_millicpu[at] < (double)need.millicpu) |
            (need.memory_bytes && memory->free[at] - columns->claimed_bytes[at] < (double)need.memory_bytes);
        claimed |= (uint64_t)(is_short & (columns->lowest_nominee[at] >= cycle->pod->priority)) << offset;
    }
    return cycle->nominated && cycle->nominated->position / WORD_BITS == block
               ? claimed & ~bit(cycle->nominated->position)
               : claimed;
}

/* Runs all the filters on some nodes of a block, records the rejections, and returns the nodes that pass. */
static uint64_t filter_block(struct pipeline *pipeline, size_t block, uint64_t nodes)
{
    uint64_t *rejected = pipeline_visit_block(pipeline, block, nodes);
    const uint64_t *static_results = static_filter_cache_block(pipeline, block);
    for (size_t i = 0; i < pipeline->fast.active_static_filters; i++)
        rejected[i] |= static_results[1 + i] & nodes;
    nodes &= static_results[0];
    uint64_t with_nominees = pipeline->cycle.cluster->columns.has_nominees[block], set_aside = 0;
    for (size_t i = pipeline->fast.active_static_filters; i < pipeline->filters.count && nodes; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        /* Nominated pods can change which filter rejects a node first, so nodes that have some are set aside. The
         * exception is a resource filter that directly follows the static ones: a node that lacks resources without its
         * nominated pods also lacks them with those pods. */
        if (i != pipeline->fast.active_static_filters || filter != pipeline->resource_filter) {
            set_aside |= nodes & with_nominees;
            nodes &= ~with_nominees;
        }
        const struct fast_hooks *hooks = filter->plugin->fast;
        uint64_t passing = hooks && hooks->filter_batch
                               ? hooks->filter_batch(filter->state, &pipeline->cycle, block, nodes)
                               : filter_each(pipeline, filter, block, nodes);
        if (filter == pipeline->resource_filter && passing & with_nominees) {
            uint64_t claimed = claimed_nodes(pipeline, block, passing & with_nominees);
            pipeline->resolvable.items[block] |= claimed;
            passing &= ~claimed;
        }
        rejected[i] |= nodes & ~passing;
        nodes &= passing;
    }
    set_aside |= nodes & with_nominees;
    return (nodes & ~with_nominees) | filter_with_nominees(pipeline, block, set_aside);
}

size_t fast_filter_nodes(struct pipeline *pipeline, size_t start, size_t wanted)
{
    size_t count = pipeline->cycle.cluster->order.count, walked = 0;
    struct rejected_blocks *entry = pipeline->among ? NULL : rejected_block_cache_find(pipeline);
    for (size_t position = start; walked < count;) {
        size_t block = position / WORD_BITS, first = position % WORD_BITS;
        size_t length = MIN(MIN(WORD_BITS - first, count - position), count - walked);
        uint64_t nodes = bits_below(length) << first, before = pipeline->examined.items[block];
        /* Only whole blocks are cached. That of the pod's nominated node is not, because the other pods of its class
         * must yield to it there. */
        const struct node *nominated = pipeline->cycle.nominated;
        bool is_cacheable =
            entry && length == WORD_BITS && !before && !(nominated && nominated->position / WORD_BITS == block);
        uint64_t passing = 0, surplus = 0;
        nodes &= pipeline->among ? pipeline->among[block] : nodes;
        if (nodes && (!is_cacheable || !rejected_block_cache_load(entry, pipeline, block))) {
            passing = filter_block(pipeline, block, nodes);
            if (is_cacheable && !passing)
                rejected_block_cache_store(entry, pipeline, block);
        }
        /* The plain loop would stop at the first feasible node too many, so drop that node and all after it. */
        if (pipeline->feasible_count + bits_count(passing) > wanted) {
            surplus = passing;
            for (size_t kept = pipeline->feasible_count; kept < wanted; kept++)
                surplus &= surplus - 1;
            length = bits_lowest(surplus) - first;
            pipeline->examined.items[block] = before | (nodes & bits_below(length) << first);
        }
        pipeline->feasible.items[block] |= passing & ~surplus;
        pipeline->feasible_count += bits_count(passing & ~surplus);
        walked += length;
        position = position + length == count ? 0 : position + length;
        if (surplus)
            break;
    }
    pipeline->fast.first_position = start;
    pipeline->fast.walk_length = walked;
    if (!pipeline->feasible_count && count > 2 * WORD_BITS && !pipeline->among)
        rejected_block_cache_note_failure(pipeline);
    return walked;
}

void fast_mark_resolvable(struct pipeline *pipeline, size_t block)
{
    for (size_t i = 0; pipeline->examined.items[block] && i < pipeline->filters.count; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        const struct fast_hooks *hooks = filter->plugin->fast;
        uint64_t rejected = pipeline_rejected(pipeline, block)[i];
        if (rejected && hooks && hooks->resolvable_batch)
            pipeline->resolvable.items[block] |=
                rejected & hooks->resolvable_batch(filter->state, &pipeline->cycle, block, rejected);
    }
}

bool cycle_resources_come_first(const struct cycle *cycle, struct resources *need)
{
    struct pipeline *pipeline = cycle->pipeline;
    *need = pipeline_min_free_resources(pipeline, cycle->pod);
    return cycle->takes_shortcuts && !pipeline->pre_filter_rejector &&
           pipeline->filters.count > pipeline->fast.active_static_filters &&
           pipeline->filters.items[pipeline->fast.active_static_filters] == pipeline->resource_filter;
}

uint64_t cycle_only_resources_matter(const struct cycle *cycle, size_t block, uint64_t asked, uint64_t *barred)
{
    const struct pipeline *pipeline = cycle->pipeline;
    for (size_t i = pipeline->fast.active_static_filters + 1; i < pipeline->filters.count && asked; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        const struct fast_hooks *hooks = fast_hooks_of(filter->plugin);
        asked = hooks->always_passes_batch ? hooks->always_passes_batch(filter->state, cycle, block, asked, barred) : 0;
    }
    return asked;
}
