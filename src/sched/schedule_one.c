/* The scheduling cycle for one pod: filter the nodes, then score them or preempt. Mirrors
 * pkg/scheduler/schedule_one.go, and each function is named after its counterpart there: schedulePod,
 * findNodesThatFitPod, evaluateNominatedNode, findNodesThatPassFilters, numFeasibleNodesToFind, prioritizeNodes and
 * selectHost. What follows the decision, from assume to bind, is in scheduler.c.
 *
 * The calls to fast_* are the fast engine's shortcuts. They change no result, so skip them on a first reading. */
#include "sched/fast/engine.h"

size_t num_feasible_nodes_to_find(const struct pipeline *pipeline, size_t count)
{
    if (!profile_compares_nodes(pipeline->profile))
        return 1;
    if (count < MIN_FEASIBLE_NODES_TO_FIND)
        return count;
    size_t percentage = (size_t)pipeline->profile->percentage_of_nodes;
    if (!percentage)
        percentage = (size_t)MAX(5, 50 - (int64_t)count / 125);
    return MAX(MIN_FEASIBLE_NODES_TO_FIND, count * percentage / 100);
}

static size_t nodes_wanted(const struct pipeline *pipeline, size_t count)
{
    return pipeline->examines_all ? count : num_feasible_nodes_to_find(pipeline, count);
}

/* Filters nodes from `start` on, wrapping around, and returns how many it went through. As in kube-scheduler, it stops
 * only on finding one feasible node more than it wants, and discards that node. */
static size_t walk_nodes(struct pipeline *pipeline, struct node *const *nodes, size_t count, size_t start)
{
    size_t wanted = nodes_wanted(pipeline, count);
    for (size_t i = 0; i < count && !pipeline->error_text; i++) {
        bool had_enough = pipeline->feasible_count == wanted;
        const struct node *node = nodes[(start + i) % count];
        if (pipeline_may_examine(pipeline, node) && pipeline_examine_node(pipeline, node, wanted) && had_enough)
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

/* Filters only the nodes that PreFilter named, in a random order. */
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

/* The fast engine filters whole blocks, so it may meet an error on a node that the search would never have reached. It
 * then starts again without shortcuts. */
static size_t walk_nodes_fast(struct pipeline *pipeline, size_t start_index)
{
    struct cycle *cycle = &pipeline->cycle;
    size_t count = cycle->cluster->order.count;
    size_t examined = fast_filter_nodes(pipeline, start_index % count, nodes_wanted(pipeline, count));
    if (!pipeline->error_text)
        return examined;
    pipeline->error_text = cycle->wait_reason = NULL;
    cycle->takes_shortcuts = false;
    pipeline_clear_statuses(pipeline);
    if (cycle->nominated && cycle->nominated->present && pipeline_may_examine(pipeline, cycle->nominated))
        pipeline_examine_node(pipeline, cycle->nominated, 1);
    return walk_nodes(pipeline, cycle->cluster->order.items, count, start_index);
}

void find_nodes_that_pass_filters(struct pipeline *pipeline, size_t start_index)
{
    const struct cluster *cluster = pipeline->cycle.cluster;
    size_t count = cluster->order.count;
    pipeline->decision.walked = true;
    if (pipeline->restricting_plugin)
        walk_named_nodes(pipeline);
    else if (pipeline->cycle.takes_shortcuts && fast_can_filter(pipeline))
        pipeline->decision.examined = walk_nodes_fast(pipeline, start_index);
    else
        pipeline->decision.examined = walk_nodes(pipeline, cluster->order.items, count, start_index);
    /* The next pod's search starts as many nodes further on as this one examined (nextStartNodeIndex). That is the
     * length of the walk, unless nodes were examined out of order or an error cut it short. */
    if (!pipeline->restricting_plugin && !pipeline->cycle.nominated && !pipeline->error_text)
        return;
    pipeline->decision.examined = 0;
    for (size_t block = 0; block < cluster->columns.blocks; block++)
        pipeline->decision.examined += bits_count(pipeline->examined.items[block]);
}

/* A pod that has preempted tries the node it was nominated to first, and looks no further if it fits there. */
static void evaluate_nominated_node(struct pipeline *pipeline, const struct node *node)
{
    if (node->present && pipeline_may_examine(pipeline, node) && pipeline_examine_node(pipeline, node, 1))
        find_nodes_that_pass_extenders(pipeline);
}

void find_nodes_that_fit_pod(struct pipeline *pipeline, size_t start_index)
{
    bool passed = run_pre_filter_plugins(pipeline);
    pipeline_clear_statuses(pipeline);
    if (!passed)
        return;
    if (pipeline->cycle.nominated)
        evaluate_nominated_node(pipeline, pipeline->cycle.nominated);
    if (pipeline->feasible_count || pipeline->error_text)
        return;
    find_nodes_that_pass_filters(pipeline, start_index);
    find_nodes_that_pass_extenders(pipeline);
}

/* Runs PreScore and Score for each plugin, and adds the weighted scores to the totals. Returns false if the profile
 * enables a plugin's Score without the PreScore that it needs. */
static bool run_score_plugins(struct pipeline *pipeline)
{
    struct cycle *cycle = &pipeline->cycle;
    const struct hook_list *scorers = &pipeline->hooks[POINT_SCORE];
    for (size_t i = 0; i < scorers->count; i++) {
        const struct instance *scorer = scorers->items[i];
        if (!scorer->has_pre_score && scorer->plugin->error_without_pre_score) {
            pipeline->error_plugin = scorer->plugin->name;
            pipeline->error_text = scorer->plugin->error_without_pre_score;
            pipeline->error_in_score = true;
            return false;
        }
        enum score_plan plan =
            scorer->plugin->pre_score ? scorer->plugin->pre_score(scorer->state, cycle) : SCORE_EACH_NODE;
        if (plan == SCORE_SKIP || (cycle->takes_shortcuts && fast_add_scores(pipeline, scorer, plan)))
            continue;
        position_list feasible = cycle_feasible(cycle);
        const int64_t *scores = run_score_plugin(pipeline, scorer, feasible);
        add_weighted_scores(pipeline, feasible, scores, scorer->weight);
        if (cycle->post_filter_text)
            keep_scores_for_explanation(pipeline, i, scores);
    }
    return true;
}

/* Gives each feasible node its total score. A single feasible node wins without being scored. */
static void prioritize_nodes(struct pipeline *pipeline)
{
    if (!pipeline->cycle.takes_shortcuts || !fast_begin_scoring(pipeline)) {
        position_list feasible = cycle_feasible(&pipeline->cycle);
        vec_reserve(&pipeline->totals, pipeline->cycle.cluster->order.count);
        FOR_EACH (position, feasible)
            pipeline->totals.items[*position] = 0;
    }
    if (pipeline->feasible_count > 1 && run_score_plugins(pipeline))
        pipeline_add_extender_scores(pipeline);
}

/* Returns the node with the highest total. Where kube-scheduler breaks a tie at random, podsim uses a hash. The
 * nodes that PreFilter names come in a random order, so their ties are random in every version. */
static struct node *select_host(const struct pipeline *pipeline, size_t start_index)
{
    const struct cycle *cycle = &pipeline->cycle;
    struct best_node best = {0};
    if (pipeline->profile->heaps_ties && !pipeline->restricting_plugin) {
        best.position = pipeline_top_of_heap(pipeline, start_index % cycle->cluster->order.count);
    } else if (!cycle->takes_shortcuts || !fast_select_host(pipeline, &best)) {
        position_list feasible = cycle_feasible(cycle);
        FOR_EACH (position, feasible)
            best_node_consider(&best, cycle, pipeline->totals.items[*position], *position);
    }
    prefetch(cycle->cluster->order.items[best.position], sizeof(struct node));
    return cycle->cluster->order.items[best.position];
}

/* Returns NULL if no node fits, or on an error. */
static struct node *schedule_pod(struct pipeline *pipeline, size_t start_index)
{
    find_nodes_that_fit_pod(pipeline, start_index);
    if (pipeline->error_text || !pipeline->feasible_count)
        return NULL;
    prioritize_nodes(pipeline);
    return pipeline->error_text ? NULL : select_host(pipeline, start_index);
}

/* This is upstream's schedulingCycle, up to the point where the pod is assumed. */
const struct decision *pipeline_decide(struct pipeline *pipeline, const struct question *question)
{
    struct decision *decision = &pipeline->decision;
    pipeline_begin_cycle(pipeline, question);
    if (!pipeline->cycle.cluster->order.count)
        return decision;
    decision->node = schedule_pod(pipeline, question->start_index);
    if (decision->node) {
        decision->kind = DECISION_NODE;
    } else if (!pipeline->error_text) {
        decision->failure.rejectors = pipeline_rejectors(pipeline);
        if (!question->skips_post_filter && !decision->is_deferred)
            run_post_filter_plugins(pipeline);
        if (pipeline->cycle.takes_shortcuts)
            fast_classify_failure(pipeline);
    }
    if (pipeline->error_text) {
        decision->kind = DECISION_ERROR;
        decision->clears_nomination = question->nominated;
    }
    return decision;
}
