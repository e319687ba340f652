/* Walks the nodes until enough are feasible: one at a time in the reference engine, 64 at a time in the fast one. */
#include "sched/pipeline_parts.h"

enum { FEWEST_SAMPLED = 100 };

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
    pipeline->feasible_count = pipeline->first_position = 0;
    pipeline->walk_length = pipeline->cycle.cluster->order.count;
    pipeline->feasible_nodes_are_listed = pipeline->resolvable_is_complete = false;
}

/* A block's rejections are cleared when the cycle first comes to it. */
static uint64_t *visit_block(struct pipeline *pipeline, size_t block, uint64_t nodes)
{
    uint64_t *rejected = pipeline_rejected(pipeline, block);
    if (!pipeline->examined.items[block])
        for (size_t i = 0; i < pipeline->filters.count; i++)
            rejected[i] = 0;
    pipeline->examined.items[block] |= nodes;
    return rejected;
}

static void record_rejection(struct pipeline *pipeline, const struct node *node, struct filter_result filter_result)
{
    size_t block = node->position / WORD_BITS, index = 0;
    while (pipeline->filters.items[index]->slot != filter_result.slot)
        index++;
    visit_block(pipeline, block, bit(node->position))[index] |= bit(node->position);
    if (filter_result.status.code == STATUS_UNSCHEDULABLE)
        pipeline->resolvable.items[block] |= bit(node->position);
}

/* Returns whether the node fits. One that fits is kept only if fewer than `wanted` have been. */
static bool examine(struct pipeline *pipeline, const struct node *node, size_t wanted)
{
    struct filter_result filter_result = pipeline_judge_node(pipeline, node);
    if (filter_result.status.code != STATUS_SUCCESS) {
        record_rejection(pipeline, node, filter_result);
        return false;
    }
    if (pipeline->feasible_count < wanted) {
        visit_block(pipeline, node->position / WORD_BITS, bit(node->position));
        bits_assign(pipeline->feasible.items, node->position, true);
        pipeline->feasible_count++;
    }
    return true;
}

bool pipeline_try_node(struct pipeline *pipeline, const struct node *node)
{
    return examine(pipeline, node, 1);
}

size_t pipeline_nodes_wanted(const struct pipeline *pipeline, size_t count)
{
    if (!profile_compares_nodes(pipeline->profile))
        return 1;
    if (count < FEWEST_SAMPLED)
        return count;
    size_t percentage = (size_t)pipeline->profile->percentage_of_nodes;
    if (!percentage)
        percentage = (size_t)MAX(5, 50 - (int64_t)count / 125);
    return MAX(FEWEST_SAMPLED, count * percentage / 100);
}

static size_t nodes_wanted(const struct pipeline *pipeline, size_t count)
{
    return pipeline->examines_all ? count : pipeline_nodes_wanted(pipeline, count);
}

/* As in kube-scheduler, the walk goes on to one more feasible node, and discards it. Returns how far it came. */
static size_t walk_nodes(struct pipeline *pipeline, struct node *const *nodes, size_t count, size_t start)
{
    size_t wanted = nodes_wanted(pipeline, count);
    for (size_t i = 0; i < count && !pipeline->error_text; i++) {
        bool had_enough = pipeline->feasible_count == wanted;
        const struct node *node = nodes[(start + i) % count];
        if (pipeline_may_examine(pipeline, node) && examine(pipeline, node, wanted) && had_enough)
            return i;
    }
    return count;
}

static int compare_randomly(const void *a, const void *b, void *pod)
{
    uint64_t random_bits = ((const struct pod *)pod)->random_bits;
    return COMPARE(hash_mix(~random_bits, (*(struct node *const *)a)->name_hash),
                   hash_mix(~random_bits, (*(struct node *const *)b)->name_hash));
}

static void walk_named_nodes(struct pipeline *pipeline)
{
    node_array nodes = {0};
    FOR_EACH (name, pipeline->allowed) {
        struct node *node = cluster_find_node(pipeline->cycle.cluster, *name);
        if (node && node->present)
            vec_push(&nodes, node);
    }
    if (nodes.count > 1)
        g_qsort_with_data(nodes.items, (int)nodes.count, sizeof(struct node *), compare_randomly,
                          (void *)pipeline->cycle.pod);
    walk_nodes(pipeline, nodes.items, nodes.count, 0);
    vec_free(&nodes);
}

/* Sends the nodes that have nominees through the whole per-node path. Returns those that fit. */
static uint64_t filter_crowded(struct pipeline *pipeline, size_t block, uint64_t nodes)
{
    uint64_t passing = 0;
    FOR_EACH_BIT (offset, nodes) {
        const struct node *node = pipeline->cycle.cluster->order.items[block * WORD_BITS + offset];
        passing |= examine(pipeline, node, 0) ? bit(offset) : 0;
    }
    return passing;
}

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

/* Of these nodes with nominees, those that plainly lack room once the pod has yielded to them. */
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

static uint64_t filter_block(struct pipeline *pipeline, size_t block, uint64_t nodes)
{
    uint64_t *rejected = visit_block(pipeline, block, nodes);
    const uint64_t *suitable = pipeline_suitable(pipeline, block);
    for (size_t i = 0; i < pipeline->active_leading; i++)
        rejected[i] |= suitable[1 + i] & nodes;
    nodes &= suitable[0];
    uint64_t crowded = pipeline->cycle.cluster->columns.has_nominees[block], set_aside = 0;
    for (size_t i = pipeline->active_leading; i < pipeline->filters.count && nodes; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        /* Nominees only take room, so a lack of room right after the leading filters stands with them too. */
        if (i != pipeline->active_leading || filter != pipeline->resource_filter) {
            set_aside |= nodes & crowded;
            nodes &= ~crowded;
        }
        uint64_t passing = filter->plugin->filter_batch
                               ? filter->plugin->filter_batch(filter->state, &pipeline->cycle, block, nodes)
                               : filter_each(pipeline, filter, block, nodes);
        if (filter == pipeline->resource_filter && passing & crowded) {
            uint64_t claimed = claimed_nodes(pipeline, block, passing & crowded);
            pipeline->resolvable.items[block] |= claimed;
            passing &= ~claimed;
        }
        rejected[i] |= nodes & ~passing;
        nodes &= passing;
    }
    set_aside |= nodes & crowded;
    return (nodes & ~crowded) | filter_crowded(pipeline, block, set_aside);
}

static void walk_blocks(struct pipeline *pipeline, size_t start)
{
    size_t count = pipeline->cycle.cluster->order.count, wanted = nodes_wanted(pipeline, count), walked = 0;
    struct rejected_block_cache *ends = pipeline->among ? NULL : rejected_block_cache_find(pipeline);
    for (size_t position = start; walked < count;) {
        size_t block = position / WORD_BITS, first = position % WORD_BITS;
        size_t length = MIN(MIN(WORD_BITS - first, count - position), count - walked);
        uint64_t nodes = bits_below(length) << first, before = pipeline->examined.items[block];
        /* The block of the pod's own nomination has been examined in part. */
        bool is_memorable = ends && length == WORD_BITS && !before;
        uint64_t passing = 0, surplus = 0;
        nodes &= pipeline->among ? pipeline->among[block] : nodes;
        if (nodes && (!is_memorable || !rejected_block_cache_recall(ends, pipeline, block))) {
            passing = filter_block(pipeline, block, nodes);
            if (is_memorable && !passing)
                rejected_block_cache_keep(ends, pipeline, block);
        }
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
    pipeline->first_position = start;
    pipeline->walk_length = walked;
    if (!pipeline->feasible_count && count > 2 * WORD_BITS && !pipeline->among)
        rejected_block_cache_note_failure(pipeline);
}

static bool has_unprepared_filter(const struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->filters.count; i++)
        if (!pipeline->filters.items[i]->has_pre_filter && pipeline->filters.items[i]->plugin->error_without_pre_filter)
            return true;
    return false;
}

void pipeline_filter(struct pipeline *pipeline, size_t start_index)
{
    const struct cluster *cluster = pipeline->cycle.cluster;
    pipeline->decision.walked = true;
    if (pipeline->namer) {
        walk_named_nodes(pipeline);
    } else if (pipeline->cycle.takes_shortcuts && !has_unprepared_filter(pipeline)) {
        walk_blocks(pipeline, start_index % cluster->order.count);
        pipeline->decision.examined = pipeline->walk_length;
    } else {
        pipeline->decision.examined = walk_nodes(pipeline, cluster->order.items, cluster->order.count, start_index);
    }
    /* The next walk starts where this one ended, unless nodes were tried out of turn. */
    if (!pipeline->namer && !pipeline->cycle.nominated && !pipeline->error_text)
        return;
    pipeline->decision.examined = 0;
    for (size_t block = 0; block < cluster->columns.blocks; block++)
        pipeline->decision.examined += bits_count(pipeline->examined.items[block]);
}

uint64_t pipeline_rejectors(struct pipeline *pipeline)
{
    if (pipeline->pre_filter_rejector)
        return bit(pipeline->pre_filter_rejector->slot);
    uint64_t rejectors = (pipeline->namer ? bit(pipeline->namer->slot) : 0) |
                         (pipeline->dropped.count ? bit(pipeline->extender->slot) : 0);
    for (size_t block = 0; block < pipeline->cycle.cluster->columns.blocks; block++)
        for (size_t i = 0; pipeline->examined.items[block] && i < pipeline->filters.count; i++)
            rejectors |= pipeline_rejected(pipeline, block)[i] ? bit(pipeline->filters.items[i]->slot) : 0;
    return rejectors;
}

/* Whether the room filter follows the leading ones directly, and always will for this spec. */
bool pipeline_resources_come_first(const struct pipeline *pipeline)
{
    const struct hook_list *all = &pipeline->hooks[POINT_FILTER];
    for (size_t i = pipeline->leading_filters; i < all->count; i++) {
        if (all->items[i] == pipeline->resource_filter)
            return true;
        if (!(pipeline->skipped & bit(all->items[i]->slot)) || all->items[i]->plugin->dependence != DEPENDS_ON_PODS)
            break;
    }
    return false;
}

static uint64_t complete_resolvable(struct cycle *cycle, size_t block)
{
    struct pipeline *pipeline = cycle->pipeline;
    size_t count = cycle->cluster->order.count;
    uint64_t *resolvable = &pipeline->resolvable.items[block];
    if (pipeline->pre_filter_rejector && pipeline->pre_filter_code == STATUS_UNSCHEDULABLE)
        *resolvable = bits_below(count - block * WORD_BITS);
    for (size_t i = 0; cycle->takes_shortcuts && pipeline->examined.items[block] && i < pipeline->filters.count; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        uint64_t rejected = pipeline_rejected(pipeline, block)[i];
        if (rejected && filter->plugin->resolvable_batch)
            *resolvable |= rejected & filter->plugin->resolvable_batch(filter->state, cycle, block, rejected);
    }
    return *resolvable;
}

bool cycle_is_resolvable(struct cycle *cycle, const struct node *node)
{
    return complete_resolvable(cycle, node->position / WORD_BITS) & bit(node->position);
}

const uint64_t *cycle_resolvable_nodes(struct cycle *cycle)
{
    struct pipeline *pipeline = cycle->pipeline;
    for (size_t block = 0; block * WORD_BITS < cycle->cluster->order.count && !pipeline->resolvable_is_complete;
         block++)
        complete_resolvable(cycle, block);
    pipeline->resolvable_is_complete = true;
    return pipeline->resolvable.items;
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
