/* Runs the extension points around the scheduling cycle: PreEnqueue and QueueSort before it, and
 * Reserve, Permit, PreBind, Bind and PostBind after it. Mirrors the Run...Plugins methods of
 * pkg/scheduler/framework/runtime/framework.go. See RunReservePluginsReserve, RunPermitPlugins and RunBindPlugins
 * there. */
#include "base/clock.h"
#include "sched/permit.h"
#include "sched/pipeline_parts.h"

#define LONGEST_PERMIT_WAIT_US (15 * MINUTE_US)

#define FOR_EACH_HOOK(hook, pipeline, point) \
    for (const struct instance *const *hook = (pipeline)->hooks[point].items; \
         hook < (pipeline)->hooks[point].items + (pipeline)->hooks[point].count; hook++)

bool run_pre_enqueue_plugins(struct pipeline *pipeline, const struct pod *pod)
{
    FOR_EACH_HOOK (hook, pipeline, POINT_PRE_ENQUEUE)
        if (!(*hook)->plugin->pre_enqueue((*hook)->state, pod))
            return false;
    return true;
}

const char *pipeline_why_held(struct pipeline *pipeline, const struct pod *pod, const char *fallback)
{
    FOR_EACH_HOOK (hook, pipeline, POINT_PRE_ENQUEUE)
        if (!(*hook)->plugin->pre_enqueue((*hook)->state, pod))
            return (*hook)->plugin->why_held ? (*hook)->plugin->why_held((*hook)->state, pod) : fallback;
    return fallback;
}

struct queue_key pipeline_queue_key(struct pipeline *pipeline, const struct pod *pod, int64_t timestamp_us)
{
    const struct instance *sorter = pipeline->hooks[POINT_QUEUE_SORT].items[0];
    return sorter->plugin->queue_sort(sorter->state, pod, timestamp_us);
}

bool pipeline_overrides_backoff(const struct pipeline *pipeline)
{
    return pipeline->hooks[POINT_QUEUE_SORT].items[0]->plugin->overrides_backoff;
}

uint64_t pipeline_pick_cards(struct pipeline *pipeline, const struct pod *pod, const struct node *node)
{
    uint64_t card = 0;
    FOR_EACH_HOOK (hook, pipeline, POINT_RESERVE)
        if (!card && (*hook)->plugin->pick_card && is_gpu_share(pod->requests.gpu_milli))
            card = (*hook)->plugin->pick_card((*hook)->state, pod, node);
    return card ? card : requested_pick_cards(&node->requested, pod->requests.gpu_milli);
}

enum permit pipeline_reserve(struct pipeline *pipeline, const struct node *node, uint64_t *slots, int64_t *timeout_us)
{
    *slots = 0;
    *timeout_us = LONGEST_PERMIT_WAIT_US;
    FOR_EACH_HOOK (hook, pipeline, POINT_RESERVE) {
        if ((*hook)->plugin->reserve && !(*hook)->plugin->reserve((*hook)->state, &pipeline->cycle, node)) {
            *slots = bit((*hook)->slot);
            return PERMIT_REJECT;
        }
    }
    FOR_EACH_HOOK (hook, pipeline, POINT_PERMIT) {
        int64_t wait_us = LONGEST_PERMIT_WAIT_US;
        enum permit permit = (*hook)->plugin->permit((*hook)->state, &pipeline->cycle, node, &wait_us);
        if (permit == PERMIT_REJECT) {
            *slots = bit((*hook)->slot);
            return PERMIT_REJECT;
        }
        if (permit == PERMIT_WAIT) {
            *slots |= bit((*hook)->slot);
            *timeout_us = MIN(*timeout_us, wait_us);
        }
    }
    return *slots ? PERMIT_WAIT : PERMIT_ALLOW;
}

void pipeline_unreserve(struct pipeline *pipeline, const struct pod *pod, const struct node *node)
{
    for (size_t i = pipeline->hooks[POINT_RESERVE].count; i--;) {
        const struct instance *instance = pipeline->hooks[POINT_RESERVE].items[i];
        if (instance->plugin->unreserve)
            instance->plugin->unreserve(instance->state, pod, node);
    }
}

bool pipeline_bind(struct pipeline *pipeline, const struct pod *pod, const struct node *node, uint64_t *slots)
{
    *slots = 0;
    FOR_EACH_HOOK (hook, pipeline, POINT_PRE_BIND) {
        if (!(*hook)->plugin->pre_bind((*hook)->state, pod, node)) {
            *slots = bit((*hook)->slot);
            return false;
        }
    }
    if (pipeline->extender && !pipeline->extender->plugin->pre_bind(pipeline->extender->state, pod, node))
        return false;
    FOR_EACH_HOOK (hook, pipeline, POINT_BIND)
        if ((*hook)->plugin->bind((*hook)->state, pod, node))
            return true;
    return false;
}

void pipeline_post_bind(struct pipeline *pipeline, const struct pod *pod, const struct node *node)
{
    FOR_EACH_HOOK (hook, pipeline, POINT_POST_BIND)
        (*hook)->plugin->post_bind((*hook)->state, pod, node);
}

void permit_allow(struct assumed_pod *assumed, const struct plugin *plugin)
{
    FOR_EACH_BIT (slot, assumed->awaited)
        if (assumed->queued->pipeline->instances[slot].plugin == plugin)
            assumed->awaited &= ~bit(slot);
}
