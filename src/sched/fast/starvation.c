/* Works out from a failed attempt whether later attempts are sure to fail too. */
#include "sched/fast/starvation.h"

#include "sched/fast/caches.h"

/* Whether the resource filter runs directly after the static filters, and always will for this pod's spec. */
static bool resource_filter_comes_first(const struct pipeline *pipeline)
{
    const struct hook_list *all = &pipeline->hooks[POINT_FILTER];
    for (size_t i = pipeline->fast.static_filters; i < all->count; i++) {
        if (all->items[i] == pipeline->resource_filter)
            return true;
        if (!(pipeline->skipped & bit(all->items[i]->slot)) || all->items[i]->plugin->dependence != DEPENDS_ON_PODS)
            break;
    }
    return false;
}

static const struct node *first_rejected_by(const struct pipeline *pipeline, size_t index)
{
    const struct cluster *cluster = pipeline->cycle.cluster;
    for (size_t block = 0; block < cluster->columns.blocks; block++)
        if (pipeline->examined.items[block] && pipeline_rejected(pipeline, block)[index])
            return cluster->order.items[block * WORD_BITS + bits_lowest(pipeline_rejected(pipeline, block)[index])];
    return NULL;
}

/* The pod is starved if the resource filter rejected some node, and no later filter rejected any, even in a what-if.
 * One later filter is tolerated if it is local to each node. If it did reject a node, one node that each of the two
 * filters rejected is kept as a witness. */
static void look_for_starvation(const struct pipeline *pipeline, struct failure *failure)
{
    uint64_t resource_slot = bit(pipeline->resource_filter->slot), later = failure->rejectors & ~resource_slot;
    for (size_t i = 0; i < pipeline->fast.active_static_filters; i++)
        later &= ~bit(pipeline->filters.items[i]->slot);
    const struct instance *last = pipeline->filters.items[pipeline->filters.count - 1];
    bool is_stopped = later || pipeline->cycle.blocked_beyond_resources;
    failure->is_stopped_locally = is_stopped && pipeline->filters.count == pipeline->fast.active_static_filters + 2 &&
                                  filter_is_local(pipeline, last);
    failure->starved = failure->rejectors & resource_slot && (!is_stopped || failure->is_stopped_locally);
    for (size_t i = 0; failure->starved && later && i < COUNT_OF(failure->witnesses); i++)
        failure->witnesses[i] = first_rejected_by(pipeline, pipeline->fast.active_static_filters + i);
}

void fast_classify_failure(struct pipeline *pipeline)
{
    struct decision *decision = &pipeline->decision;
    if (!pipeline->fast.all_declared || pipeline->restricting_plugin || decision->kind != DECISION_UNSCHEDULABLE ||
        decision->clears_nomination)
        return;
    decision->repeatable = !pipeline->cycle.nominated;
    if (!pipeline->fast.has_cluster_pre_filter && !pipeline->pre_filter_rejector &&
        resource_filter_comes_first(pipeline))
        look_for_starvation(pipeline, &decision->failure);
}

uint64_t starved_pod_rejectors(struct pipeline *pipeline, const struct pod *pod)
{
    if (!pipeline_prepare_filters(pipeline, pod))
        return 0;
    uint64_t rejectors = 0, passing = 0;
    for (size_t block = 0; block < pipeline->cycle.cluster->columns.blocks; block++) {
        const uint64_t *words = static_filter_cache_block(pipeline, block);
        passing |= words[0];
        for (size_t i = 0; i < pipeline->fast.active_static_filters; i++)
            rejectors |= words[1 + i] ? bit(pipeline->filters.items[i]->slot) : 0;
    }
    return passing ? rejectors | bit(pipeline->resource_filter->slot) : 0;
}

bool starved_pod_may_use(const struct pipeline *pipeline, const struct pod *pod, const struct node *node)
{
    return !static_filter_cache_rejects(pipeline, pod, node);
}
