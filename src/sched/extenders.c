/* The steps of a cycle in which the profile's extenders take part. Mirrors findNodesThatPassExtenders, and the
 * extenders' part of prioritizeNodes, in pkg/scheduler/schedule_one.go. The calls themselves are in
 * src/plugins/extenders. */
#include "sched/pipeline_parts.h"

void cycle_fail(const struct cycle *cycle, const char *text)
{
    struct pipeline *pipeline = cycle->pipeline;
    pipeline->error_plugin = NULL;
    pipeline->error_text = g_string_assign(pipeline->rejection, text)->str;
}

void cycle_drop(struct cycle *cycle, const struct node *node, enum status_code code, const char *reason)
{
    struct pipeline *pipeline = cycle->pipeline;
    bits_assign(pipeline->feasible.items, node->position, false);
    bits_assign(pipeline->resolvable.items, node->position, code == STATUS_UNSCHEDULABLE);
    pipeline->feasible_count--;
    pipeline->feasible_nodes_are_listed = false;
    vec_push(&pipeline->dropped,
             (struct dropped_node){node, reason ? arena_text(&pipeline->reasons, reason, strlen(reason)) : NULL});
}

const struct dropped_node *pipeline_find_dropped(const struct pipeline *pipeline, const struct node *node)
{
    FOR_EACH (dropped, pipeline->dropped)
        if (dropped->node == node)
            return dropped;
    return NULL;
}

void find_nodes_that_pass_extenders(struct pipeline *pipeline)
{
    if (!pipeline->extender || !pipeline->feasible_count || pipeline->error_text)
        return;
    pipeline->dropped.count = 0;
    arena_reset(&pipeline->reasons);
    pipeline->feasible_nodes_are_listed = false;
    pipeline->extender->plugin->extender_filter(pipeline->extender->state, &pipeline->cycle);
    pipeline->feasible_nodes_are_listed = false;
}

/* An extender may return any score. So negative scores are shifted up to start at zero, and all are capped at what a
 * total can hold. */
void pipeline_add_extender_scores(struct pipeline *pipeline)
{
    if (!pipeline->extender)
        return;
    position_list feasible = cycle_feasible(&pipeline->cycle);
    vec_reserve(&pipeline->scores, feasible.count);
    int64_t *scores = memset(pipeline->scores.items, 0, feasible.count * sizeof *scores);
    pipeline->extender->plugin->extender_prioritize(pipeline->extender->state, &pipeline->cycle, scores);
    int64_t lowest = MIN(score_range_of(scores, feasible.count).lowest, 0);
    for (size_t i = 0; i < feasible.count; i++) {
        scores[i] = MIN(scores[i] - lowest, (int64_t)TOTAL_WEIGHT_LIMIT * SCORE_MAX);
        pipeline->totals.items[feasible.items[i]] += (int32_t)scores[i];
    }
}

bool cycle_has_extenders(const struct cycle *cycle)
{
    return cycle->pipeline->extender;
}

bool cycle_call_preempt_extenders(struct cycle *cycle, preemption_candidates *candidates)
{
    const struct instance *extender = cycle->pipeline->extender;
    return extender->plugin->extender_preempt(extender->state, cycle, candidates);
}
