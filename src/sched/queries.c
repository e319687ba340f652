/* Questions that the rest of podsim asks a pipeline without scheduling a pod. Each runs a part of the cycle. */
#include "sched/fast/engine.h"

struct node_ranking pipeline_rank_node(struct pipeline *pipeline, const struct question *question,
                                       const struct node *node)
{
    if (pipeline_decide(pipeline, question)->kind != DECISION_NODE ||
        !bits_has(pipeline->feasible.items, node->position))
        return (struct node_ranking){0};
    /* Without scores, any sample gives a node that is as good as the rest. */
    position_list feasible = cycle_feasible(&pipeline->cycle);
    size_t wanted = profile_compares_nodes(pipeline->profile)
                        ? num_feasible_nodes_to_find(pipeline, pipeline->cycle.cluster->order.count)
                        : SIZE_MAX;
    struct node_ranking ranking = {true, .feasible = feasible, pipeline->totals.items, MIN(wanted, feasible.count)};
    FOR_EACH (position, feasible) {
        ranking.better += pipeline->totals.items[*position] > pipeline->totals.items[node->position];
        ranking.worse += pipeline->totals.items[*position] < pipeline->totals.items[node->position];
    }
    return ranking;
}

static const int64_t *scores_of_feasible(struct pipeline *pipeline, const struct instance *scorer)
{
    position_list feasible = cycle_feasible(&pipeline->cycle);
    const int64_t *scores = pipeline->cycle.takes_shortcuts ? fast_list_scores(pipeline, scorer, feasible) : NULL;
    return scores ? scores : run_score_plugin(pipeline, scorer, feasible);
}

struct score_table pipeline_score_sample(struct pipeline *pipeline, position_list sample)
{
    const struct hook_list *scorers = &pipeline->hooks[POINT_SCORE];
    memset(pipeline->feasible.items, 0, pipeline->cycle.cluster->columns.blocks * sizeof *pipeline->feasible.items);
    FOR_EACH (position, sample) {
        bits_assign(pipeline->feasible.items, *position, true);
        pipeline->totals.items[*position] = 0;
    }
    pipeline->feasible_count = sample.count;
    pipeline->feasible_nodes_are_listed = false;
    position_list nodes = cycle_feasible(&pipeline->cycle);
    vec_reserve(&pipeline->kept_scores, scorers->count * nodes.count + 1);
    memset(pipeline->kept_scores.items, 0, scorers->count * nodes.count * sizeof *pipeline->kept_scores.items);
    for (size_t i = 0; i < scorers->count && nodes.count > 1; i++) {
        const struct instance *scorer = scorers->items[i];
        if (scorer->plugin->pre_score && scorer->plugin->pre_score(scorer->state, &pipeline->cycle) != SCORE_EACH_NODE)
            continue;
        const int64_t *scores = scores_of_feasible(pipeline, scorer);
        add_weighted_scores(pipeline, nodes, scores, scorer->weight);
        keep_scores_for_explanation(pipeline, i, scores);
    }
    return (struct score_table){nodes, pipeline->kept_scores.items, pipeline->totals.items};
}

position_list pipeline_list_feasible(struct pipeline *pipeline, const struct pod *pod)
{
    pipeline_begin_cycle(pipeline, &(struct question){.pod = pod, .examines_all = true});
    if (!pipeline->cycle.cluster->order.count)
        return (position_list){0};
    find_nodes_that_fit_pod(pipeline, 0);
    return pipeline->error_text ? (position_list){0} : cycle_feasible(&pipeline->cycle);
}

const int64_t *pipeline_scores_by(struct pipeline *pipeline, const char *plugin_name)
{
    const struct hook_list *scorers = &pipeline->hooks[POINT_SCORE];
    for (size_t i = 0; i < scorers->count; i++) {
        const struct instance *scorer = scorers->items[i];
        if (strcmp(scorer->plugin->name, plugin_name) != 0 || !scorer->has_pre_score ||
            scorer->plugin->pre_score(scorer->state, &pipeline->cycle) != SCORE_EACH_NODE)
            continue;
        return scores_of_feasible(pipeline, scorer);
    }
    return NULL;
}

const char *pipeline_why_no_node_fits(struct pipeline *pipeline, const struct pod *pod, const struct node *nominated)
{
    /* Hiding the waiting pods tells a gang plugin that this is only a question, and not an attempt. */
    struct waiting_pods *permits = g_steal_pointer(&pipeline->cycle.permits);
    pipeline_begin_cycle(pipeline, &(struct question){.pod = pod, .nominated = nominated});
    bool fits = false;
    if (pipeline->cycle.cluster->order.count) {
        bool passed = run_pre_filter_plugins(pipeline);
        pipeline_clear_statuses(pipeline);
        if (passed && !pipeline->error_text)
            find_nodes_that_pass_filters(pipeline, 0);
        fits = pipeline->feasible_count || pipeline->error_text;
        pipeline->decision.failure.rejectors = fits ? 0 : pipeline_rejectors(pipeline);
    }
    const char *reason = fits ? NULL : pipeline_wait_reason(pipeline);
    pipeline->cycle.permits = permits;
    return reason;
}

void pipeline_begin_trial(struct pipeline *pipeline, const struct pod *pod)
{
    pipeline_prepare_filters(pipeline, pod);
}

struct trial_result pipeline_try(struct pipeline *pipeline, const struct node *node)
{
    if (pipeline->pre_filter_rejector)
        return (struct trial_result){.reason = pipeline_wait_reason(pipeline)};
    if (pipeline->restricting_plugin &&
        !symbols_contain((symbol_list){pipeline->allowed.items, pipeline->allowed.count}, node->name))
        return (struct trial_result){.reason = "the pod names other nodes"};
    struct filter_result filter_result = pipeline_filter_node(pipeline, node);
    const struct instance *rejector = &pipeline->instances[filter_result.slot];
    struct trial_result result = {filter_result.status.code == STATUS_SUCCESS};
    if (result.fits)
        return result;
    while (pipeline->filters.items[result.filters_passed] != rejector)
        result.filters_passed++;
    result.is_final =
        rejector->plugin->dependence == DEPENDS_ON_NODE || rejector->plugin->dependence == DEPENDS_ON_RESOURCES;
    result.reason = filter_result.status.reasons ? instance_reason(rejector, bits_lowest(filter_result.status.reasons))
                                                 : rejector->plugin->name;
    return result;
}
