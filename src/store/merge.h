/* Merges results databases, such as the shards of a sweep, into one. */
#pragma once

#include "store/store.h"

struct merge_counts {
    size_t copied, already_there;
    int64_t last_experiment_id;
};

/* Copies the finished runs of the sources into the target, in one transaction. Experiments with the same command and
 * fingerprint become one experiment, which gets its runs in the order in which a single machine would have made
 * them. */
struct merge_counts store_merge(struct store *target, struct store *const *sources, size_t count);
