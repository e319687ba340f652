/* The inside of a pipeline, shared by the files that make it up. */
#pragma once

#include "sched/pipeline.h"

struct instance {
    const struct plugin *plugin;
    void *state;
    size_t slot;
    int32_t weight;
    bool has_pre_filter, has_pre_score; /* Enabled by the profile. */
};

/* The instances whose hook at one extension point is enabled and exists, in order. */
struct hook_list {
    size_t count;
    const struct instance *items[PROFILE_PLUGIN_LIMIT];
};

struct what_if {
    struct requested_copy requested;
    VEC(int32_t) deltas;
    VEC(struct change) changes;
    struct node_view view;
};

/* What the leading DEPENDS_ON_NODE filters say about one spec, block by block, filled as it is needed. */
struct static_filter_cache {
    const struct pod_spec *spec;
    uint64_t node_version;
    VEC(uint64_t) words; /* For each block: whether it is known, the nodes that pass, then those each filter rejects. */
};

struct rejected_block_cache {
    uint64_t class, node_version, skipped;
    VEC(uint64_t) words;
};

enum { STATIC_FILTER_CACHE_SIZE = 1024, REJECTED_BLOCK_CLASSES = 256 };

typedef VEC(uint64_t) bit_array;

struct dropped_node {
    const struct node *node;
    const char *reason; /* Or NULL. */
};

struct pipeline {
    const struct profile *profile;
    struct engine_options options;
    struct instance instances[PROFILE_PLUGIN_LIMIT];
    struct hook_list hooks[POINT_COUNT];
    struct hook_list unprepared_filters; /* Their pre_filter is switched off, but must be called. */
    size_t leading_filters;              /* How many filters at the start are DEPENDS_ON_NODE. */
    const struct instance *resource_filter;
    const struct instance *extender; /* Or NULL. */

    struct cycle cycle;
    struct decision decision;
    const char *error_plugin; /* NULL if the text is the whole message. */
    const char *error_text;
    bool error_in_score, all_declared;
    bool has_cluster_pre_filter; /* A plugin may reject a pod, or preempt for it, whatever room the nodes have. */

    /* PreFilter */
    const struct instance *pre_filter_rejector, *namer;
    enum status_code pre_filter_code;
    GString *rejection;
    VEC(symbol) named, allowed;
    uint64_t skipped; /* Bits by slot. */
    size_t delta_count;
    struct hook_list filters, add_remove_hooks; /* Those that are not skipped. */
    size_t active_leading;

    /* Filter. Bit sets are by position. */
    bit_array examined, feasible, resolvable;
    bit_array rejected; /* By block, then by index in `filters`. */
    const uint64_t *among;
    bool examines_all, resolvable_is_complete;
    size_t feasible_count, first_position, walk_length;
    VEC(uint32_t) feasible_nodes;
    bool feasible_nodes_are_listed;
    struct what_if what_if, with_nominees;
    struct static_filter_cache *static_filter_cache[STATIC_FILTER_CACHE_SIZE];
    uint64_t *suitable_words; /* Of this cycle's entry; NULL until it is needed. */

    struct rejected_block_cache rejected_block_cache[REJECTED_BLOCK_CLASSES];
    bool has_rejected_block_cache;

    /* Extenders */
    VEC(struct dropped_node) dropped;
    struct arena reasons;

    /* Score */
    VEC(int32_t) totals;
    VEC(uint32_t) unusual_nodes;
    VEC(int64_t) scores;
    VEC(int64_t) kept_scores; /* When explaining: by score plugin, then by feasible node. */
    uint64_t scorers;         /* Bits by index in the score hooks: those that did not skip. */
};

static inline uint64_t *pipeline_rejected(const struct pipeline *pipeline, size_t block)
{
    return pipeline->rejected.items + block * pipeline->filters.count;
}

static inline bool pipeline_may_examine(const struct pipeline *pipeline, const struct node *node)
{
    return !pipeline->among || bits_has(pipeline->among, node->position);
}

/* pre_filter.c. Returns false if the pod is rejected. */
bool pipeline_pre_filter(struct pipeline *pipeline);

/* what_if.c. Judges the node as it is, nominated pods included. */
struct filter_result pipeline_judge_node(struct pipeline *pipeline, const struct node *node);

/* suitability.c. The block's words from the cache: the nodes that pass, then those each leading filter rejects. */
const uint64_t *pipeline_suitable(struct pipeline *pipeline, size_t block);

/* dead_ends.c. The first gives NULL if nothing is kept for the cycle's pod. The last two are for whole blocks. */
struct rejected_block_cache *rejected_block_cache_find(struct pipeline *pipeline);
void rejected_block_cache_note_failure(struct pipeline *pipeline);
bool rejected_block_cache_recall(const struct rejected_block_cache *ends, struct pipeline *pipeline, size_t block);
void rejected_block_cache_keep(struct rejected_block_cache *ends, const struct pipeline *pipeline, size_t block);

/* filtering.c */
size_t pipeline_nodes_wanted(const struct pipeline *pipeline, size_t count);
void pipeline_clear_statuses(struct pipeline *pipeline);
bool pipeline_try_node(struct pipeline *pipeline, const struct node *node);
void pipeline_filter(struct pipeline *pipeline, size_t start_index);
uint64_t pipeline_rejectors(struct pipeline *pipeline);
bool pipeline_resources_come_first(const struct pipeline *pipeline);

/* extension.c. Both do nothing without extenders. */
void pipeline_run_extender_filters(struct pipeline *pipeline);
void pipeline_add_extender_scores(struct pipeline *pipeline);
const struct dropped_node *pipeline_find_dropped(const struct pipeline *pipeline, const struct node *node);

/* scoring.c. NULL on an error. */
struct node *pipeline_score(struct pipeline *pipeline);

const char *instance_reason(const struct instance *instance, size_t index);
