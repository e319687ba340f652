/* All that the fast engine keeps for one pipeline. Only the files of this folder read these fields.
 *
 * The *static filters* are the DEPENDS_ON_NODE filters at the start of the profile's list, such as TaintToleration.
 * Their results do not change as pods come and go. The *resource filter* is normally NodeResourcesFit. */
#pragma once

#include "sched/fast/hooks.h"
#include "sched/pipeline.h"

enum { STATIC_FILTER_CACHE_SIZE = 1024, REJECTED_BLOCK_CLASSES = 256, FAILURE_MEMO_SIZE = 256 };

/* The static filters' results for the pods that ask the same of a node. See static_filter_cache.c. */
struct static_filter_entry {
    uint64_t identity, node_version;
    size_t active_filters;
    VEC(uint64_t) words; /* For each block: whether it is known, the nodes that pass, then those each filter rejects. */
};

/* The blocks in which every node rejected one class of pod. See rejected_block_cache.c. */
struct rejected_blocks {
    uint64_t class, node_version, skipped;
    VEC(uint64_t) words;
};

/* How a pod of one class failed on one version of the cluster. See failure_memo.h. */
struct failure_memo {
    uint64_t class, version;
    struct failure failure;
    bool walked;
    const char *wait_reason, *hold_reason;
};

/* The nodes that the filters visited. There are two spans, which do not overlap, if the walk wrapped around. */
struct spans {
    size_t count;
    struct span items[2];
};

struct fast_state {
    /* What the profile allows. */
    size_t static_filters;
    bool all_declared;           /* Every plugin that orders, filters or preempts declares what it depends on. */
    bool has_cluster_pre_filter; /* A plugin may reject a pod, or preempt for it, whatever the nodes have free. */

    /* The current cycle. */
    size_t active_static_filters; /* Those that PreFilter did not skip. */
    uint64_t *static_words;       /* The words of the pod's static_filter_entry; NULL until they are needed. */
    size_t first_position, walk_length;
    struct spans spans; /* None unless the nodes are scored in batches. */
    VEC(uint32_t) unusual_nodes;

    /* The caches. Each is a table indexed by a hash, in which a new entry replaces the one in its place. */
    bool has_rejected_blocks;
    uint64_t newest_memo_version;
    VEC(uint64_t) static_identities; /* By spec: a hash of what the static filters read of it, or 0. */
    struct static_filter_entry *static_filter_cache[STATIC_FILTER_CACHE_SIZE];
    struct rejected_blocks rejected_block_cache[REJECTED_BLOCK_CLASSES];
    struct failure_memo memos[FAILURE_MEMO_SIZE];
};
