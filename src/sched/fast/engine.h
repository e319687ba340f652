/* The fast engine, as the scheduling cycle sees it. Each shortcut gives exactly the result of the plain code that it
 * replaces, and the cycle takes one only if `cycle->takes_shortcuts` is set. tests/unit/test_engines.c compares the
 * two.
 *
 *   block_filter.c          filters 64 nodes at a time
 *   static_filter_cache.c   remembers the filter results that depend on the node alone
 *   rejected_block_cache.c  skips blocks that rejected the same class of pod, and have not changed
 *   batch_score.c           scores the nodes and picks the best with vector instructions
 *   failure_memo.c          skips an attempt when the same class of pod has failed on the same cluster
 *   starvation.c            recognises a failure that only more free resources can end
 *   backlog.c               skips the retries of such pods, with the help of size_index.c */
#pragma once

#include "sched/pipeline_parts.h"

/* Works out which shortcuts the profile allows. The pipeline's hooks must have been listed. */
void fast_init(struct pipeline *pipeline);
void fast_free(struct pipeline *pipeline);

/* Resets the state of one cycle, once PreFilter has settled which filters run. */
void fast_begin_filtering(struct pipeline *pipeline);

/* False if a filter is going to fail with an error, which only the plain loop reports. */
bool fast_can_filter(const struct pipeline *pipeline);

/* Replaces the loop of find_nodes_that_pass_filters. Returns how many nodes that loop would have gone through. */
size_t fast_filter_nodes(struct pipeline *pipeline, size_t start, size_t wanted);

/* A batch filter does not say which of its rejections preemption could lift. This finds them for one block. */
void fast_mark_resolvable(struct pipeline *pipeline, size_t block);

/* How many filters a what-if may skip. A node that is worth a what-if has passed the static filters, unless PreFilter
 * rejected the pod, and no node was filtered. */
static inline size_t fast_filters_known_to_pass(const struct pipeline *pipeline)
{
    return pipeline->pre_filter_rejector ? 0 : pipeline->fast.active_static_filters;
}

/* After a failed attempt: sets the fields of the decision that let the memo and the backlog skip later attempts. */
void fast_classify_failure(struct pipeline *pipeline);

/* Returns whether enough of the visited nodes are feasible for batches to pay. If so, it has cleared the totals. */
bool fast_begin_scoring(struct pipeline *pipeline);

/* Adds one plugin's weighted scores to the totals. Returns false, having done nothing, if it has no shortcut. */
bool fast_add_scores(struct pipeline *pipeline, const struct instance *scorer, enum score_plan plan);

/* Replaces run_score_plugin. Returns NULL if the plugin has no score_list hook. */
const int64_t *fast_list_scores(struct pipeline *pipeline, const struct instance *scorer, position_list nodes);

/* Replaces the loop of select_host. Returns false, having done nothing, unless the nodes were scored in batches. */
bool fast_select_host(const struct pipeline *pipeline, struct best_node *best);
