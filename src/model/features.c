/* The table of features. The gates' rows follow pkg/features/kube_features.go. */
#include "model/features.h"

/* A feature is on from `since` up to, but not including, `until`. Most have no `until`. A fix that upstream also made
 * in an older branch has a row for each branch. */
static const struct {
    enum feature feature;
    struct kubernetes_version since, until;
} table[] = {
    {FEATURE_MATCH_LABEL_KEYS_IN_POD_AFFINITY, {31}},
    {FEATURE_QUEUEING_HINTS, {32}},
    {FEATURE_POP_FROM_BACKOFF_Q, {33}},
    {FEATURE_IN_PLACE_POD_VERTICAL_SCALING, {33}},
    {FEATURE_POD_LEVEL_RESOURCES, {34}},
    {FEATURE_DYNAMIC_RESOURCE_ALLOCATION, {34}},
    {FEATURE_DRA_EXTENDED_RESOURCE, {36}},

    {FEATURE_CLOUD_DISK_LIMIT_PLUGINS, {30}, {32}},
    {FEATURE_PLACED_PODS_WAKE_SPREAD, {31}},
    {FEATURE_REMOVED_NODES_WAKE, {31}},
    {FEATURE_SORTED_VICTIMS, {30, 7}, {31}},
    {FEATURE_SORTED_VICTIMS, {31, 3}},
    {FEATURE_PLACED_SIDECARS_SCORED, {32}},
    {FEATURE_UNNAMED_NODES_IN_MESSAGE, {32}},
    {FEATURE_BALANCE_SKIPS_BEST_EFFORT, {33}},
    {FEATURE_SCORES_EXTENDERS_NODES, {33}},
    {FEATURE_ENDED_NOMINATIONS_WAKE, {33}},
    {FEATURE_NEW_VOLUME_AFFINITY_MESSAGE, {33}},
    {FEATURE_SIDECAR_HOST_PORTS, {33, 6}},
    {FEATURE_OVERSIZED_IS_UNRESOLVABLE, {34}},
    {FEATURE_ERRORS_COUNTED_APART, {34}},
    {FEATURE_NEW_CLAIM_IN_USE_MESSAGE, {34}},
    {FEATURE_UNNAMED_TAINT_MESSAGE, {34, 2}},
    {FEATURE_DECLARED_FEATURES_PLUGIN, {35}},
    {FEATURE_TIES_BY_HEAP, {35}},
    {FEATURE_DRA_SCORE, {35}},
    {FEATURE_DRA_SKIPS_UNFIT_POOLS, {35}},
    {FEATURE_BALANCE_SCORES_CHANGE, {36}},
    {FEATURE_IMAGE_VOLUMES_SCORED, {36}},
    {FEATURE_WIDER_AFFINITY_HINT, {36}},
    {FEATURE_WAITING_VICTIMS_BACK_OFF, {36}},
    {FEATURE_DRA_ALL_IN_FIRST_AVAILABLE, {36}},
};

/* A version without a patch number stands for the release whose recorded decisions podsim is tested against. */
static const struct kubernetes_version tested_releases[] = {{30, 3}, {31, 4}, {32, 3}, {33, 4},
                                                            {34, 3}, {35, 4}, {36, 2}};

_Static_assert(FEATURE_COUNT <= 64, "a set of features is one 64-bit word");
_Static_assert(COUNT_OF(tested_releases) == KUBERNETES_NEWEST - KUBERNETES_OLDEST + 1, "each version has a release");

uint64_t features_of(struct kubernetes_version version)
{
    for (size_t i = 0; i < COUNT_OF(tested_releases); i++)
        if (version.minor == tested_releases[i].minor && version.patch == PATCH_UNSTATED)
            version = tested_releases[i];
    uint64_t features = 0;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (!kubernetes_version_precedes(version, table[i].since) &&
            (!table[i].until.minor || kubernetes_version_precedes(version, table[i].until)))
            features |= (uint64_t)1 << table[i].feature;
    return features;
}
