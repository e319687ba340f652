/* PrioritySort. Mirrors pkg/scheduler/framework/plugins/queuesort/priority_sort.go. See Less there. */
#include "plugins/registry.h"

static struct queue_key queue_sort(void *state, const struct pod *pod, int64_t timestamp_us)
{
    return (struct queue_key){-(int64_t)pod->priority, timestamp_us};
}

const struct plugin plugin_priority_sort = {
    .name = "PrioritySort",
    .summary = "higher priority first, then the earlier arrival or last failure",
    .points = AT(QUEUE_SORT),
    .dependence = DEPENDS_ON_CLUSTER,
    .queue_sort = queue_sort,
};
