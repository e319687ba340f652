/* The table of features. The gates' rows follow pkg/features/kube_features.go. */
#include "model/features.h"

/* A feature is on from `since` up to, but not including, `until`. Most features have no `until`. */
static const struct {
    struct kubernetes_version since, until;
} table[FEATURE_COUNT] = {
    [FEATURE_MATCH_LABEL_KEYS_IN_POD_AFFINITY] = {{31}},
    [FEATURE_QUEUEING_HINTS] = {{32}},
    [FEATURE_ASYNC_PREEMPTION] = {{33}},
    [FEATURE_POP_FROM_BACKOFF_Q] = {{33}},
    [FEATURE_IN_PLACE_POD_VERTICAL_SCALING] = {{33}},
    [FEATURE_POD_LEVEL_RESOURCES] = {{34}},
    [FEATURE_DYNAMIC_RESOURCE_ALLOCATION] = {{34}},
    [FEATURE_DRA_EXTENDED_RESOURCE] = {{36}},
    [FEATURE_DRA_DEVICE_TAINTS] = {{36}},
    [FEATURE_DRA_PARTITIONABLE_DEVICES] = {{36}},
    [FEATURE_DRA_CONSUMABLE_CAPACITY] = {{36}},

    [FEATURE_DRA_SCORE] = {{35}},
    [FEATURE_DRA_ALL_IN_FIRST_AVAILABLE] = {{36}},
};

_Static_assert(FEATURE_COUNT <= 64, "a set of features is one 64-bit word");

uint64_t features_of(struct kubernetes_version version)
{
    uint64_t features = 0;
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        if (!kubernetes_version_precedes(version, table[i].since) &&
            (!table[i].until.minor || kubernetes_version_precedes(version, table[i].until)))
            features |= (uint64_t)1 << i;
    return features;
}
