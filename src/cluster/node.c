#include "cluster/node.h"

static void take(struct resources *room, int64_t *slots, const struct pod *pod, int sign)
{
    room->millicpu -= sign * pod->requests.cpu.amount;
    room->memory_bytes -= sign * pod->requests.memory.amount;
    room->gpu_milli -= sign * pod->requests.gpu_milli;
    *slots -= sign;
}

struct resources node_free_resources(const struct node *node, int32_t priority, bool preempting)
{
    struct resources room = {node_free(node, RESOURCE_CPU), node_free(node, RESOURCE_MEMORY),
                             node_free(node, RESOURCE_GPU)};
    int64_t slots = node_free(node, RESOURCE_PODS);
    for (size_t i = node->pods.count; preempting && i && node->pods.items[i - 1].priority < priority; i--)
        take(&room, &slots, node->pods.items[i - 1].pod, -1);
    FOR_EACH (nominee, node->nominees)
        if ((*nominee)->priority >= priority)
            take(&room, &slots, *nominee, 1);
    if (!node->present || slots < 1)
        return (struct resources){-1, -1, -1};
    /* A request of zero passes even on an overcommitted node. */
    return (struct resources){MAX(room.millicpu, 0), MAX(room.memory_bytes, 0), MAX(room.gpu_milli, 0)};
}
