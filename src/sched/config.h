/* A KubeSchedulerConfiguration after src/config has read and checked it. It is immutable, and lives in the catalog's
 * arena. */
#pragma once

#include "sched/plugin.h"

enum {
    MIN_FEASIBLE_NODES_TO_FIND = 100, /* A smaller cluster is never sampled. */
    PROFILE_PLUGIN_LIMIT = 64,        /* A set of one profile's plugins is one 64-bit word, with a bit for each slot. */
    TOTAL_WEIGHT_LIMIT = 10000000,    /* Keeps a node's total within 31 bits. */
};

struct profile_plugin {
    const struct plugin *plugin;
    const void *configured; /* What the plugin's `configure` made of its arguments. */
    int32_t weight;
};

struct profile {
    symbol name;
    int percentage_of_nodes;  /* percentageOfNodesToScore. With 0 it adapts to the cluster's size. */
    bool ranks_ties;          /* Ties go by one order of the nodes for the whole run, not by a new one for each pod. */
    bool heaps_ties;          /* Ties go by the nodes' places in a heap of the feasible list, and not by chance. */
    bool filters_in_parallel; /* Its `parallelism` is above 1, so the order of that list can vary. */
    bool has_extenders;       /* The extenders are the profile's last plugin. */
    bool extenders_choose;    /* At least one extender filters or scores. */
    size_t plugin_count;
    struct profile_plugin plugins[PROFILE_PLUGIN_LIMIT];
    struct plugin_order {
        size_t count;
        uint8_t slots[PROFILE_PLUGIN_LIMIT]; /* Indexes into `plugins`. */
    } points[POINT_COUNT];
};

struct scheduler_config {
    LIST(struct profile) profiles;
    const struct profile *default_profile; /* Takes the pods that name default-scheduler or nothing. */
    bool takes_all_pods;                   /* The default profile also takes pods that name an unknown scheduler. */
    int64_t initial_backoff_us, max_backoff_us;
};

/* The reference engine calls every plugin for every node and makes every retry. The fast one is in sched/fast. */
enum engine { ENGINE_FAST, ENGINE_REFERENCE };

struct engine_options {
    enum engine engine;
    enum kernel kernel;
};

/* Returns false, with an error, if the profile cannot take another plugin. Its last slot is kept for the extenders. */
static inline bool profile_check_free_slot(const struct profile *profile, struct where where, struct error *err)
{
    return profile->plugin_count < PROFILE_PLUGIN_LIMIT - 1 ||
           error_at(err, where, "disable the plugins that it does not need",
                    "this profile is past the limit of %d plugins", PROFILE_PLUGIN_LIMIT - 1);
}

static inline bool profile_enables(const struct profile *profile, enum extension_point point, size_t slot)
{
    return memchr(profile->points[point].slots, (int)slot, profile->points[point].count);
}

/* 0 if the plugin's score is switched off. */
static inline int32_t profile_score_weight(const struct profile *profile, size_t slot)
{
    return profile_enables(profile, POINT_SCORE, slot) ? profile->plugins[slot].weight : 0;
}

/* Whether anything prefers one feasible node to another. If nothing does, the first node that fits is taken. */
static inline bool profile_compares_nodes(const struct profile *profile)
{
    return profile->points[POINT_SCORE].count || profile->extenders_choose;
}

static inline const struct profile_plugin *profile_sorter(const struct profile *profile)
{
    return &profile->plugins[profile->points[POINT_QUEUE_SORT].slots[0]];
}

/* The plugin_need bits of all the profile's plugins. */
static inline unsigned profile_needs(const struct profile *profile)
{
    unsigned needs = 0;
    for (size_t slot = 0; slot < profile->plugin_count; slot++)
        needs |= profile->plugins[slot].plugin->needs;
    return needs;
}

static inline bool config_needs(const struct scheduler_config *config, enum plugin_need need)
{
    FOR_EACH (profile, config->profiles)
        if (profile_needs(profile) & need)
            return true;
    return false;
}

/* NULL if no profile takes pods with this schedulerName. */
static inline const struct profile *config_profile_for(const struct scheduler_config *config,
                                                       const struct catalog *catalog, symbol scheduler_name)
{
    if (scheduler_name == catalog->known.default_scheduler)
        return config->default_profile;
    FOR_EACH (profile, config->profiles)
        if (profile->name == scheduler_name)
            return profile;
    bool is_for_batch = profile_sorter(config->default_profile)->plugin->needs & NEEDS_BATCH_CYCLE &&
                        (strcmp(scheduler_name, "volcano") == 0 || strcmp(scheduler_name, "kube-batch") == 0);
    return config->takes_all_pods || is_for_batch ? config->default_profile : NULL;
}
