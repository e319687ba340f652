/* Lets the filters skip blocks that are known to reject a pod. Preemptors that wait for their victims are retried each
 * time that a pod leaves, and most of them are alike. For a class of pod that has failed, this cache keeps the blocks
 * in which every node rejected it. The next attempt filters only the blocks that have changed since. */
#include "sched/fast/caches.h"

/* The words that are kept for each block: its version plus 1, its resolvable nodes, and each filter's rejections. */
enum { VERSION, RESOLVABLE, REJECTED };

static size_t stride(const struct pipeline *pipeline)
{
    return REJECTED + pipeline->filters.count;
}

/* Whether a rejection stands for as long as its own node does not change. */
static bool statuses_are_local(const struct pipeline *pipeline)
{
    for (size_t i = pipeline->fast.active_static_filters; i < pipeline->filters.count; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        if (filter != pipeline->resource_filter && !filter_is_local(pipeline, filter))
            return false;
    }
    return true;
}

struct rejected_blocks *rejected_block_cache_find(struct pipeline *pipeline)
{
    if (!pipeline->fast.has_rejected_blocks)
        return NULL;
    uint64_t class = pod_class(pipeline->cycle.pod);
    struct rejected_blocks *entry = &pipeline->fast.rejected_block_cache[class % REJECTED_BLOCK_CLASSES];
    if (entry->class != class || !statuses_are_local(pipeline))
        return NULL;
    const struct cluster *cluster = pipeline->cycle.cluster;
    if (!entry->words.count || entry->node_version != cluster->node_version || entry->skipped != pipeline->skipped) {
        vec_cover(&entry->words, cluster->columns.blocks * stride(pipeline));
        memset(entry->words.items, 0, entry->words.count * sizeof *entry->words.items);
        entry->node_version = cluster->node_version;
        entry->skipped = pipeline->skipped;
    }
    return entry;
}

void rejected_block_cache_note_failure(struct pipeline *pipeline)
{
    uint64_t class = pod_class(pipeline->cycle.pod);
    struct rejected_blocks *entry = &pipeline->fast.rejected_block_cache[class % REJECTED_BLOCK_CLASSES];
    if (entry->class != class)
        entry->words.count = 0;
    entry->class = class;
    pipeline->fast.has_rejected_blocks = true;
}

bool rejected_block_cache_load(const struct rejected_blocks *entry, struct pipeline *pipeline, size_t block)
{
    const uint64_t *words = entry->words.items + block * stride(pipeline);
    if (words[VERSION] != pipeline->cycle.cluster->columns.block_versions[block] + 1)
        return false;
    uint64_t *rejected = pipeline_rejected(pipeline, block);
    for (size_t i = 0; i < pipeline->filters.count; i++)
        rejected[i] = words[REJECTED + i];
    pipeline->resolvable.items[block] = words[RESOLVABLE];
    pipeline->examined.items[block] = UINT64_MAX;
    return true;
}

void rejected_block_cache_store(struct rejected_blocks *entry, const struct pipeline *pipeline, size_t block)
{
    uint64_t *words = entry->words.items + block * stride(pipeline);
    words[VERSION] = pipeline->cycle.cluster->columns.block_versions[block] + 1;
    words[RESOLVABLE] = pipeline->resolvable.items[block];
    memcpy(words + REJECTED, pipeline_rejected(pipeline, block), pipeline->filters.count * sizeof *words);
}
