/* The PostFilter extension point, where preemption happens, and what its plugins may ask of the cycle. Mirrors
 * RunPostFilterPlugins in pkg/scheduler/framework/runtime/framework.go. */
#include "sched/fast/engine.h"

void run_post_filter_plugins(struct pipeline *pipeline)
{
    struct cycle *cycle = &pipeline->cycle;
    const struct hook_list *hooks = &pipeline->hooks[POINT_POST_FILTER];
    enum post_filter_result result = POST_FILTER_NO_HELP;
    cycle->is_in_post_filter = true;
    cycle->what_if_errors = 0;
    for (size_t i = 0; i < hooks->count && result == POST_FILTER_NO_HELP; i++)
        result = hooks->items[i]->plugin->post_filter(hooks->items[i]->state, cycle);
    cycle->is_in_post_filter = false;
    pipeline->decision.clears_nomination =
        cycle->nominated && cycle->clears_nomination && result == POST_FILTER_NO_HELP;
    pipeline->decision.failure.may_preempt = cycle->may_preempt;
}

void cycle_nominate(struct cycle *cycle, const struct node *node, const pod_array *victims)
{
    struct decision *decision = &cycle->pipeline->decision;
    decision->kind = DECISION_PREEMPT;
    decision->node = cycle->cluster->nodes.items[node->id];
    FOR_EACH (victim, *victims)
        vec_push(&decision->victims, *victim);
}

void cycle_deallocate(struct cycle *cycle, struct shared_claim *claim)
{
    cycle->pipeline->decision.deallocated = claim;
}

/* Returns the nodes of a block on which preemption may help. If PreFilter rejected the pod with STATUS_UNSCHEDULABLE,
 * no node was filtered, and all of them count. */
static uint64_t complete_resolvable(struct cycle *cycle, size_t block)
{
    struct pipeline *pipeline = cycle->pipeline;
    if (pipeline->pre_filter_rejector && pipeline->pre_filter_code == STATUS_UNSCHEDULABLE)
        pipeline->resolvable.items[block] = bits_below(cycle->cluster->order.count - block * WORD_BITS);
    if (cycle->takes_shortcuts)
        fast_mark_resolvable(pipeline, block);
    return pipeline->resolvable.items[block];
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
