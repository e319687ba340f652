/* Keeps the arrays of columns.h in step with the nodes. All the arrays share one allocation. */
#include "cluster/columns.h"

enum { ALIGNMENT = 64 };

static void update_free(struct columns *columns, const struct node *node, int resource)
{
    const struct column *column = &columns->resources[resource];
    column->free[node->position] = (double)node_free(node, resource);
    column->rough_percent_used[node->position] =
        (float)((double)node->requested.amounts[resource] * column->percent_per_unit[node->position]);
}

static void update_common(struct columns *columns, const struct node *node)
{
    update_free(columns, node, RESOURCE_CPU);
    update_free(columns, node, RESOURCE_MEMORY);
    columns->resources[RESOURCE_CPU].scored_free[node->position] =
        (double)(node->allocatable[RESOURCE_CPU] - node->requested.placed_millicpu);
    columns->resources[RESOURCE_MEMORY].scored_free[node->position] =
        (double)(node->allocatable[RESOURCE_MEMORY] - node->requested.placed_memory_bytes);
    bits_assign(columns->has_slot, node->position, node_free(node, RESOURCE_PODS) > 0);
}

static void update_cards(struct columns *columns, const struct node *node)
{
    update_free(columns, node, RESOURCE_GPU);
    columns->free_cards[node->position] = (double)(requested_free_cards(&node->requested) * MILLI);
    columns->largest_share[node->position] = (double)requested_largest_share(&node->requested);
}

void columns_update(struct columns *columns, const struct node *node, const struct pod *pod)
{
    update_common(columns, node);
    if (pod->requests.gpu_milli)
        update_cards(columns, node);
    FOR_EACH (other, pod->spec->other_requests)
        update_free(columns, node, other->resource);
}

void columns_update_nominees(struct columns *columns, const struct node *node)
{
    size_t position = node->position;
    bits_assign(columns->has_nominees, position, node->nominees.count);
    columns->claimed_millicpu[position] = columns->claimed_bytes[position] = 0;
    columns->lowest_nominee[position] = INT32_MAX;
    FOR_EACH (nominee, node->nominees) {
        columns->claimed_millicpu[position] += (double)(*nominee)->requests.cpu.amount;
        columns->claimed_bytes[position] += (double)(*nominee)->requests.memory.amount;
        columns->lowest_nominee[position] = MIN(columns->lowest_nominee[position], (*nominee)->priority);
    }
}

static void *carve(char **next, size_t bytes)
{
    *next += bytes;
    return *next - bytes;
}

static void allocate(struct columns *columns, size_t blocks, int resource_count)
{
    size_t array_bytes = blocks * WORD_BITS * sizeof(double), arrays = 5 * (size_t)resource_count + 12;
    columns_free(columns);
    columns->blocks = blocks;
    char *next = columns->storage = g_aligned_alloc0(arrays, array_bytes + ALIGNMENT, ALIGNMENT);
    array_bytes += ALIGNMENT; /* The gap keeps the arrays in different CPU cache sets. */
    for (int resource = RESOURCE_CPU; resource < resource_count; resource++) {
        struct column *column = &columns->resources[resource];
        column->allocatable = carve(&next, array_bytes);
        column->free = carve(&next, array_bytes);
        column->percent_per_unit = carve(&next, array_bytes);
        column->rough_percent_used = carve(&next, array_bytes);
        column->rough_percent_per_unit = carve(&next, array_bytes);
        column->scored_free = resource <= RESOURCE_MEMORY ? carve(&next, array_bytes) : column->free;
        column->exact = true;
    }
    columns->free_cards = carve(&next, array_bytes);
    columns->largest_share = carve(&next, array_bytes);
    columns->name_hashes = carve(&next, array_bytes);
    columns->versions = carve(&next, array_bytes);
    columns->block_versions = carve(&next, array_bytes);
    columns->claimed_millicpu = carve(&next, array_bytes);
    columns->claimed_bytes = carve(&next, array_bytes);
    columns->lowest_nominee = carve(&next, array_bytes);
    columns->has_slot = carve(&next, array_bytes);
    columns->has_nominees = carve(&next, array_bytes);
}

void columns_rebuild(struct columns *columns, struct node *const *order, size_t count, int resource_count,
                     uint64_t version)
{
    allocate(columns, bits_words(count), resource_count);
    for (size_t position = 0; position < count; position++) {
        const struct node *node = order[position];
        for (int resource = RESOURCE_CPU; resource < resource_count; resource++) {
            struct column *column = &columns->resources[resource];
            int64_t allocatable = node->allocatable[resource];
            column->allocatable[position] = (double)allocatable;
            column->percent_per_unit[position] = allocatable ? 100 / (double)allocatable : 0;
            column->rough_percent_per_unit[position] = (float)column->percent_per_unit[position];
            column->nodes_without += !allocatable;
            column->exact &= allocatable <= COLUMNS_EXACT_LIMIT;
            update_free(columns, node, resource);
        }
        update_common(columns, node);
        update_cards(columns, node);
        columns->name_hashes[position] = node->name_hash;
        columns->versions[position] = node->version;
        columns->block_versions[position / WORD_BITS] = version;
        columns_update_nominees(columns, node);
    }
}

void columns_free(struct columns *columns)
{
    g_aligned_free(columns->storage);
    *columns = (struct columns){0};
}
