/* Sets up, resets and frees the fast engine's state. */
#include "sched/fast/engine.h"

void fast_init(struct pipeline *pipeline)
{
    const unsigned deciding = AT(QUEUE_SORT) | AT(PRE_FILTER) | AT(FILTER) | AT(POST_FILTER);
    struct fast_state *fast = &pipeline->fast;
    fast->all_declared = true;
    for (enum extension_point point = 0; point < POINT_COUNT; point++) {
        for (size_t i = 0; i < pipeline->hooks[point].count; i++) {
            const struct plugin *plugin = pipeline->hooks[point].items[i]->plugin;
            fast->has_cluster_pre_filter |=
                plugin->dependence == DEPENDS_ON_CLUSTER && plugin->pre_filter && !plugin->filter;
            fast->all_declared &= !(deciding >> point & 1) || plugin->dependence != DEPENDS_ON_ANYTHING;
        }
    }
    const struct hook_list *filters = &pipeline->hooks[POINT_FILTER];
    while (fast->static_filters < filters->count &&
           filters->items[fast->static_filters]->plugin->dependence == DEPENDS_ON_NODE)
        fast->static_filters++;
}

void fast_free(struct pipeline *pipeline)
{
    struct fast_state *fast = &pipeline->fast;
    for (size_t i = 0; i < STATIC_FILTER_CACHE_SIZE; i++) {
        if (fast->static_filter_cache[i])
            vec_free(&fast->static_filter_cache[i]->words);
        g_free(fast->static_filter_cache[i]);
    }
    vec_free(&fast->static_identities);
    for (size_t i = 0; i < REJECTED_BLOCK_CLASSES; i++)
        vec_free(&fast->rejected_block_cache[i].words);
    vec_free(&fast->unusual_nodes);
}

void fast_begin_filtering(struct pipeline *pipeline)
{
    struct fast_state *fast = &pipeline->fast;
    size_t active = 0;
    for (size_t i = 0; i < fast->static_filters; i++)
        active += !(pipeline->skipped & bit(pipeline->hooks[POINT_FILTER].items[i]->slot));
    fast->active_static_filters = active;
    fast->static_words = NULL;
    fast->first_position = 0;
    fast->walk_length = pipeline->cycle.cluster->order.count;
}
