/* Preemptors that wait for their victims are retried at every departure, and are mostly alike. For a class that has
 * failed, this keeps the blocks in which every node refused it, so that the next walk passes over the unchanged ones.
 */
#include "sched/pipeline_parts.h"

enum { VERSION, RESOLVABLE, REJECTED };

static size_t stride(const struct pipeline *pipeline)
{
    return REJECTED + pipeline->filters.count;
}

static bool statuses_are_local(const struct pipeline *pipeline)
{
    for (size_t i = pipeline->active_leading; i < pipeline->filters.count; i++) {
        const struct instance *filter = pipeline->filters.items[i];
        if (filter != pipeline->resource_filter &&
            !(filter->plugin->is_local && filter->plugin->is_local(filter->state, &pipeline->cycle)))
            return false;
    }
    return true;
}

struct rejected_block_cache *rejected_block_cache_find(struct pipeline *pipeline)
{
    if (!pipeline->has_rejected_block_cache)
        return NULL;
    uint64_t class = pod_class(pipeline->cycle.pod);
    struct rejected_block_cache *ends = &pipeline->rejected_block_cache[class % REJECTED_BLOCK_CLASSES];
    if (ends->class != class || !statuses_are_local(pipeline))
        return NULL;
    const struct cluster *cluster = pipeline->cycle.cluster;
    if (!ends->words.count || ends->node_version != cluster->node_version || ends->skipped != pipeline->skipped) {
        vec_cover(&ends->words, cluster->columns.blocks * stride(pipeline));
        memset(ends->words.items, 0, ends->words.count * sizeof *ends->words.items);
        ends->node_version = cluster->node_version;
        ends->skipped = pipeline->skipped;
    }
    return ends;
}

void rejected_block_cache_note_failure(struct pipeline *pipeline)
{
    uint64_t class = pod_class(pipeline->cycle.pod);
    struct rejected_block_cache *ends = &pipeline->rejected_block_cache[class % REJECTED_BLOCK_CLASSES];
    if (ends->class != class)
        ends->words.count = 0;
    ends->class = class;
    pipeline->has_rejected_block_cache = true;
}

bool rejected_block_cache_recall(const struct rejected_block_cache *ends, struct pipeline *pipeline, size_t block)
{
    const uint64_t *words = ends->words.items + block * stride(pipeline);
    if (words[VERSION] != pipeline->cycle.cluster->columns.block_versions[block] + 1)
        return false;
    uint64_t *rejected = pipeline_rejected(pipeline, block);
    for (size_t i = 0; i < pipeline->filters.count; i++)
        rejected[i] = words[REJECTED + i];
    pipeline->resolvable.items[block] = words[RESOLVABLE];
    pipeline->examined.items[block] = UINT64_MAX;
    return true;
}

void rejected_block_cache_keep(struct rejected_block_cache *ends, const struct pipeline *pipeline, size_t block)
{
    uint64_t *words = ends->words.items + block * stride(pipeline);
    words[VERSION] = pipeline->cycle.cluster->columns.block_versions[block] + 1;
    words[RESOLVABLE] = pipeline->resolvable.items[block];
    memcpy(words + REJECTED, pipeline_rejected(pipeline, block), pipeline->filters.count * sizeof *words);
}
