/* The two caches of filter results, for the other files of the fast engine. */
#pragma once

#include "sched/fast/engine.h"

/* See `is_local` in hooks.h. */
static inline bool filter_is_local(const struct pipeline *pipeline, const struct instance *filter)
{
    const struct fast_hooks *hooks = fast_hooks_of(filter->plugin);
    return hooks->is_local && hooks->is_local(filter->state, &pipeline->cycle);
}

/* The static filters' results for the cycle's pod on one block. The first word has the nodes that pass them all. One
 * word follows for each active static filter, with the nodes that it is the first to reject. */
const uint64_t *static_filter_cache_block(struct pipeline *pipeline, size_t block);

/* Whether the cache knows that a static filter rejects the node for this pod. It runs no filter. */
bool static_filter_cache_rejects(const struct pipeline *pipeline, const struct pod *pod, const struct node *node);

/* Returns the entry for the class of the cycle's pod, or NULL if it has none or cannot use one. */
struct rejected_blocks *rejected_block_cache_find(struct pipeline *pipeline);

/* Gives the class of the cycle's pod an entry, which its next attempt fills. */
void rejected_block_cache_note_failure(struct pipeline *pipeline);

/* If the block is stored and has not changed, copies its rejections into the cycle and returns true. */
bool rejected_block_cache_load(const struct rejected_blocks *entry, struct pipeline *pipeline, size_t block);

/* Stores the rejections of a block in which all 64 nodes have just been rejected. */
void rejected_block_cache_store(struct rejected_blocks *entry, const struct pipeline *pipeline, size_t block);
