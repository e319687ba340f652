/* The inside of a pipeline, for the files of src/sched that run its steps. */
#pragma once

#include "sched/fast/state.h"
#include "sched/pipeline.h"

/* One plugin in one pipeline. */
struct instance {
    const struct plugin *plugin;
    void *state;
    size_t slot;
    int32_t weight;
    bool has_pre_filter, has_pre_score; /* Whether the profile enables these points for the plugin. */
};

/* The plugins that are enabled at one extension point and have a hook for it, in the order in which they run. */
struct hook_list {
    size_t count;
    const struct instance *items[PROFILE_PLUGIN_LIMIT];
};

/* A copy of one node on which pods can be added and removed. It stands for upstream's cloned NodeInfo and CycleState.
 */
struct what_if {
    struct requested_copy requested;
    VEC(int32_t) deltas;
    VEC(struct change) changes;
    struct node_view view;
};

typedef VEC(uint64_t) bit_array;

/* A node that passed the filters, and that an extender then rejected. */
struct dropped_node {
    const struct node *node;
    const char *reason; /* NULL if the extender gave none. */
};

struct pipeline {
    const struct profile *profile;
    struct engine_options options;
    struct instance instances[PROFILE_PLUGIN_LIMIT];
    struct hook_list hooks[POINT_COUNT];
    struct hook_list unprepared_filters;    /* Filters whose pre_filter is disabled, but has to be called anyway. */
    const struct instance *resource_filter; /* The first DEPENDS_ON_RESOURCES filter, or NULL. */
    const struct instance *extender;        /* The plugin that calls all the extenders, or NULL. */

    struct cycle cycle;
    struct decision decision;
    const char *error_plugin; /* NULL if `error_text` is the whole message. */
    const char *error_text;   /* NULL unless the cycle has failed with an error. */
    bool error_in_score;
    GString *filter_errors; /* The text of cycle_fail_filter, or those of all what-ifs. */

    /* The results of PreFilter. */
    const struct instance *pre_filter_rejector;
    enum status_code pre_filter_code;
    GString *rejection;
    const struct instance
        *restricting_plugin;    /* The last plugin that restricted the pod to named nodes (PreFilterResult), or NULL. */
    VEC(symbol) named, allowed; /* The names from the plugin that is running, and those that all plugins allow. */
    uint64_t skipped;           /* The plugins that returned STATUS_SKIP, as bits by slot. */
    size_t delta_count;
    struct hook_list filters, add_remove_hooks; /* Without the skipped plugins. */

    /* The results of Filter. The bit sets are indexed by the nodes' positions. */
    bit_array examined, feasible, resolvable;
    bit_array rejected; /* One word for each block of 64 nodes and each of `filters`. */
    const uint64_t *among;
    bool examines_all, resolvable_is_complete;
    size_t feasible_count;
    VEC(uint32_t) feasible_nodes;
    bool feasible_nodes_are_listed;
    struct what_if what_if, with_nominees;

    /* The results of the extenders' filters. */
    VEC(struct dropped_node) dropped;
    struct arena reasons;

    /* The results of Score. */
    VEC(int32_t) totals;      /* By position. */
    VEC(int64_t) scores;      /* Those of the plugin that ran last. */
    VEC(int64_t) kept_scores; /* When explaining: by score plugin, then by feasible node. */
    uint64_t scorers;         /* When explaining: the plugins that scored, as bits by index in the score hooks. */

    struct fast_state fast;
};

/* One word for each active filter, with the nodes of the block that it rejected. Valid once the block is visited. */
static inline uint64_t *pipeline_rejected(const struct pipeline *pipeline, size_t block)
{
    return pipeline->rejected.items + block * pipeline->filters.count;
}

/* Marks some nodes of a block as examined, and returns pipeline_rejected, which the cycle's first visit clears. */
static inline uint64_t *pipeline_visit_block(struct pipeline *pipeline, size_t block, uint64_t nodes)
{
    uint64_t *rejected = pipeline_rejected(pipeline, block);
    if (!pipeline->examined.items[block])
        for (size_t i = 0; i < pipeline->filters.count; i++)
            rejected[i] = 0;
    pipeline->examined.items[block] |= nodes;
    return rejected;
}

static inline bool pipeline_may_examine(const struct pipeline *pipeline, const struct node *node)
{
    return !pipeline->among || bits_has(pipeline->among, node->position);
}

struct best_node {
    int32_t total;
    uint64_t tie_breaker;
    size_t position;
};

/* Among equal totals the highest hash wins. Each tied node has the same chance, in whatever order they are seen. */
static inline void best_node_consider(struct best_node *best, const struct cycle *cycle, int32_t total, size_t position)
{
    uint64_t tie_breaker = hash_mix(cycle->tie_key, cycle->cluster->columns.name_hashes[position]);
    if (total > best->total || (total == best->total && tie_breaker >= best->tie_breaker))
        *best = (struct best_node){total, tie_breaker, position};
}

/* Returns the position of the best feasible node, for a profile that `heaps_ties`. */
size_t pipeline_top_of_heap(const struct pipeline *pipeline, size_t start_position);

/* Forgets the last cycle, and starts one for the question's pod. */
void pipeline_begin_cycle(struct pipeline *pipeline, const struct question *question);

/* Runs PreFilter, and lists the filters that it leaves active. Returns false if the pod is rejected. */
bool run_pre_filter_plugins(struct pipeline *pipeline);

/* Starts a cycle and runs only PreFilter. Returns false if there is no node, or the pod is rejected or names nodes. */
bool pipeline_prepare_filters(struct pipeline *pipeline, const struct pod *pod);

/* Runs the filters on the node as it is, taking its nominated pods into account. It records nothing. */
struct filter_result pipeline_filter_node(struct pipeline *pipeline, const struct node *node);

/* Marks every node as not yet examined. Call it after PreFilter. */
void pipeline_clear_statuses(struct pipeline *pipeline);

/* Filters the node, records the result, and returns whether it fits. A node that fits is recorded only while fewer
 * than `wanted` have been. */
bool pipeline_examine_node(struct pipeline *pipeline, const struct node *node, size_t wanted);

/* The plugins that rejected the pod or any node in this cycle, as bits by slot. */
uint64_t pipeline_rejectors(struct pipeline *pipeline);

/* How many feasible nodes end the search in a cluster of `count` nodes, by percentageOfNodesToScore. */
size_t num_feasible_nodes_to_find(const struct pipeline *pipeline, size_t count);

/* Runs PreFilter, the filters and the extenders' filters. The cluster must have a node. */
void find_nodes_that_fit_pod(struct pipeline *pipeline, size_t start_index);

/* Filters the nodes from `start_index` on, until enough are feasible. */
void find_nodes_that_pass_filters(struct pipeline *pipeline, size_t start_index);

/* Lets the extenders, if there are any, reject feasible nodes. */
void find_nodes_that_pass_extenders(struct pipeline *pipeline);

/* Adds the scores of the extenders, if there are any, to the totals. */
void pipeline_add_extender_scores(struct pipeline *pipeline);

/* NULL if no extender rejected the node. */
const struct dropped_node *pipeline_find_dropped(const struct pipeline *pipeline, const struct node *node);

/* Returns one plugin's normalized scores for the nodes. They last until the next plugin is run. */
const int64_t *run_score_plugin(struct pipeline *pipeline, const struct instance *scorer, position_list nodes);

/* Normalizes the first `count` of the pipeline's `scores`, and returns them. */
const int64_t *run_normalize_score(struct pipeline *pipeline, const struct instance *scorer, size_t count);

void add_weighted_scores(struct pipeline *pipeline, position_list nodes, const int64_t *scores, int32_t weight);

/* `index` is the plugin's place among the score hooks. */
void keep_scores_for_explanation(struct pipeline *pipeline, size_t index, const int64_t *scores);

/* Runs the PostFilter plugins until one nominates a node or fails. */
void run_post_filter_plugins(struct pipeline *pipeline);

/* The text for one bit of a status's `reasons`. */
const char *instance_reason(const struct instance *instance, size_t index);
