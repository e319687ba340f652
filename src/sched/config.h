/* A scheduler's configuration, resolved. It is immutable, and lives in the catalog's arena. */
#pragma once

#include "sched/plugin.h"

enum {
    PROFILE_PLUGIN_LIMIT = 64,
    TOTAL_WEIGHT_LIMIT = 10000000, /* Keeps a node's total within 31 bits. */
};

struct profile_plugin {
    const struct plugin *plugin;
    const void *configured;
    int32_t weight;
};

struct profile {
    symbol name;
    int percentage_of_nodes; /* 0 adapts to the cluster's size. */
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
    int64_t initial_backoff_us, max_backoff_us;
};

enum engine { ENGINE_FAST, ENGINE_REFERENCE };

struct engine_options {
    enum engine engine;
    enum kernel kernel;
};

static inline bool profile_enables(const struct profile *profile, enum extension_point point, size_t slot)
{
    return memchr(profile->points[point].slots, (int)slot, profile->points[point].count);
}

/* 0 if the plugin's score is switched off. */
static inline int32_t profile_score_weight(const struct profile *profile, size_t slot)
{
    return profile_enables(profile, POINT_SCORE, slot) ? profile->plugins[slot].weight : 0;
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
    return NULL;
}
