/* What a plugin may offer the fast engine, and ask of it. Every hook here is optional, and must agree exactly with the
 * plugin's ordinary `filter` and `score`, which are all that the reference engine calls.
 *
 * A *block* is 64 nodes that follow each other in the cluster's order. A set of a block's nodes is one 64-bit word. */
#pragma once

#include "sched/cycle.h"

/* A range of positions in the cluster's order. Both ends are multiples of LANES. */
struct span {
    size_t begin, end;
};

struct fast_hooks {
    /* Returns those of the `asked` nodes that pass the filter. A plugin that has this needs resolvable_batch too. */
    uint64_t (*filter_batch)(void *state, const struct cycle *cycle, size_t block, uint64_t asked);

    /* Returns those of the `asked` nodes that the filter does not reject with STATUS_UNRESOLVABLE. */
    uint64_t (*resolvable_batch)(void *state, const struct cycle *cycle, size_t block, uint64_t asked);

    /* For preemption. Returns those of the `asked` nodes that pass the filter whichever of their pods are removed, with
     * or without their nominated pods. It may add to `barred` nodes that fail even without all lower-priority pods. */
    uint64_t (*always_passes_batch)(void *state, const struct cycle *cycle, size_t block, uint64_t asked,
                                    uint64_t *barred);

    /* Whether the filter is local to each node for this cycle's pod: a rejected node can only come to pass when a pod
     * or a nominated pod leaves that same node, and no placement wakes the pod. */
    bool (*is_local)(void *state, const struct cycle *cycle);

    /* Writes what `score` would return for each of the nodes. */
    void (*score_list)(void *state, const struct cycle *cycle, position_list nodes, int64_t *scores);

    /* Returns those of the `asked` nodes that may have a score of their own. All other nodes have the same score, so
     * only one of them is scored. It needs score_list, and a `normalize` that goes by the lowest and highest score. */
    uint64_t (*unusual_batch)(void *state, const struct cycle *cycle, size_t block, uint64_t asked);

    /* For a plugin without `normalize`: adds weight * score to `totals`, which is by position. Returns false, having
     * changed nothing, if it cannot be exact for this pod and cluster. */
    bool (*score_batch)(void *state, const struct cycle *cycle, struct span span, int32_t weight, int32_t *totals);
};

/* Never NULL. */
static inline const struct fast_hooks *fast_hooks_of(const struct plugin *plugin)
{
    static const struct fast_hooks none;
    return plugin->fast ? plugin->fast : &none;
}

/* For post_filter. Sets `need` to the free resources that the pod needs. Returns whether shortcuts are on, and a
 * what-if on a node with less than that is sure to be rejected by the resource filter before any other. */
bool cycle_resources_come_first(const struct cycle *cycle, struct resources *need);

/* Call this only if cycle_resources_come_first is true. It combines always_passes_batch over all the filters that run
 * after the resource filter, so on the nodes that it returns, resources alone decide a what-if. */
uint64_t cycle_only_resources_matter(const struct cycle *cycle, size_t block, uint64_t asked, uint64_t *barred);
