/* What differs between versions of Kubernetes. Code asks for a feature, and never compares version numbers:
 *
 *   a reader, or a plugin's `configure`    read_has_feature(in, FEATURE_POD_LEVEL_RESOURCES)
 *   a plugin's other hooks, or the queue   has_feature(&cluster->kubernetes, FEATURE_QUEUEING_HINTS)
 *
 * features.c has the versions in which each feature is on. */
#pragma once

#include "model/read_context.h"

enum feature {
    /* Upstream's feature gates. */
    FEATURE_MATCH_LABEL_KEYS_IN_POD_AFFINITY,
    FEATURE_QUEUEING_HINTS,
    FEATURE_POP_FROM_BACKOFF_Q,
    FEATURE_IN_PLACE_POD_VERTICAL_SCALING,
    FEATURE_POD_LEVEL_RESOURCES,
    FEATURE_DYNAMIC_RESOURCE_ALLOCATION,
    FEATURE_DRA_EXTENDED_RESOURCE,

    /* Changes that upstream made without a gate. */
    FEATURE_CLOUD_DISK_LIMIT_PLUGINS,
    FEATURE_DECLARED_FEATURES_PLUGIN,
    FEATURE_PLACED_PODS_WAKE_SPREAD,
    FEATURE_REMOVED_NODES_WAKE,
    FEATURE_SORTED_VICTIMS,
    FEATURE_PLACED_SIDECARS_SCORED,
    FEATURE_UNNAMED_NODES_IN_MESSAGE,
    FEATURE_BALANCE_SKIPS_BEST_EFFORT,
    FEATURE_SCORES_EXTENDERS_NODES,
    FEATURE_ENDED_NOMINATIONS_WAKE,
    FEATURE_NEW_VOLUME_AFFINITY_MESSAGE,
    FEATURE_SIDECAR_HOST_PORTS,
    FEATURE_OVERSIZED_IS_UNRESOLVABLE,
    FEATURE_ERRORS_COUNTED_APART,
    FEATURE_NEW_CLAIM_IN_USE_MESSAGE,
    FEATURE_UNNAMED_TAINT_MESSAGE,
    FEATURE_TIES_BY_HEAP,
    FEATURE_BALANCE_SCORES_CHANGE,
    FEATURE_IMAGE_VOLUMES_SCORED,
    FEATURE_WIDER_AFFINITY_HINT,
    FEATURE_WAITING_VICTIMS_BACK_OFF,
    FEATURE_DRA_SCORE,
    FEATURE_DRA_SKIPS_UNFIT_POOLS,
    FEATURE_DRA_ALL_IN_FIRST_AVAILABLE,

    FEATURE_COUNT,
};

static inline bool has_feature(const struct kubernetes *kubernetes, enum feature feature)
{
    return kubernetes->features >> feature & 1;
}

/* Whether the version that the input is being read for has the feature. The loader reads the input again for a version
 * that differs in a feature that was asked for. So ask only on meeting a field to which the answer matters. */
static inline bool read_has_feature(struct read_context *in, enum feature feature)
{
    in->catalog->asked_features |= (uint64_t)1 << feature;
    return has_feature(&in->catalog->kubernetes, feature);
}

/* Returns a bit for each feature that is on by default in the version. */
uint64_t features_of(struct kubernetes_version version);
