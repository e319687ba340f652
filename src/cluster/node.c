/* What a node has free for a pod of a given priority. */
#include "cluster/node.h"

static void take(struct resources *available, int64_t *slots, const struct pod *pod, int sign)
{
    available->millicpu -= sign * pod->requests.cpu.amount;
    available->memory_bytes -= sign * pod->requests.memory.amount;
    available->gpu_milli -= sign * pod->requests.gpu_milli;
    *slots -= sign;
}

struct resources node_free_resources(const struct node *node, int32_t priority, bool preempting)
{
    struct resources available = {node_free(node, RESOURCE_CPU), node_free(node, RESOURCE_MEMORY),
                                  node_free(node, RESOURCE_GPU)};
    int64_t slots = node_free(node, RESOURCE_PODS);
    for (size_t i = node->pods.count; preempting && i && node->pods.items[i - 1].priority < priority; i--)
        take(&available, &slots, node->pods.items[i - 1].pod, -1);
    FOR_EACH (nominee, node->nominees)
        if ((*nominee)->priority >= priority)
            take(&available, &slots, *nominee, 1);
    if (!node->present || slots < 1)
        return (struct resources){-1, -1, -1};
    /* A request of zero passes even on an overcommitted node. */
    return (struct resources){MAX(available.millicpu, 0), MAX(available.memory_bytes, 0), MAX(available.gpu_milli, 0)};
}

taint_list node_taints_with_cordon(struct arena *arena, const struct catalog *catalog, const struct node *node)
{
    if (!node->cordoned)
        return node->taints;
    struct taint *taints = arena_new(arena, struct taint, node->taints.count + 1);
    size_t count = 0;
    FOR_EACH (taint, node->taints)
        if (taint->key != catalog->known.unschedulable)
            taints[count++] = *taint;
    taints[count++] = (struct taint){catalog->known.unschedulable, catalog->known.empty, EFFECT_NO_SCHEDULE};
    return (taint_list){taints, count};
}
