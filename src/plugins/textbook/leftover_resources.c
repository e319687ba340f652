/* LeftoverResources, which has no upstream file. It is an example of a score that reads the pod and the node. */
#include "plugins/registry.h"
#include "sched/cycle.h"

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    int64_t millicpu = node_free(node, RESOURCE_CPU) - cycle->pod->requests.cpu.amount;
    int64_t bytes = node_free(node, RESOURCE_MEMORY) - cycle->pod->requests.memory.amount;
    /* A core and a GiB each count 1,024,000, which keeps the score exact for whole millicores and MiB. */
    return (int64_t)((double)millicpu * 1024 + (double)bytes / (1 << 20) * 1000);
}

const struct plugin plugin_leftover_resources = {
    .name = "LeftoverResources",
    .summary = "the node with the most free cores plus free GiB after placement",
    .points = AT(SCORE),
    .score = score,
    .normalize = normalize_keeping_winner,
};
