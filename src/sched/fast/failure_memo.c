/* The table of recent failures, by class of pod. */
#include "sched/fast/failure_memo.h"

#include "sched/pipeline_parts.h"

void failure_memo_store(const struct queued_pod *queued, const struct decision *decision, const char *wait_reason)
{
    if (!decision->repeatable)
        return;
    struct fast_state *fast = &queued->pipeline->fast;
    uint64_t class = pod_class(&queued->pod), version = queued->pipeline->cycle.cluster->version;
    fast->newest_memo_version = version;
    fast->memos[class % FAILURE_MEMO_SIZE] =
        (struct failure_memo){class, version, decision->failure, decision->walked, wait_reason, queued->hold_reason};
}

const struct failure_memo *failure_memo_find(const struct queued_pod *queued)
{
    const struct fast_state *fast = &queued->pipeline->fast;
    uint64_t version = queued->pipeline->cycle.cluster->version;
    if (fast->newest_memo_version != version || queued->nominated || queued->is_explain_target)
        return NULL;
    uint64_t class = pod_class(&queued->pod);
    const struct failure_memo *memo = &fast->memos[class % FAILURE_MEMO_SIZE];
    /* A pod that fails for the first time needs a wait reason, and only a real attempt or the memo can give one. */
    return memo->class == class && memo->version == version && (queued->wait_reason || memo->wait_reason) ? memo : NULL;
}
