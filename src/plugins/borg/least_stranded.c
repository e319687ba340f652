/* Borg's paper names the aim of its score, but gives no formula. This one is podsim's. */
#include "plugins/registry.h"
#include "sched/cycle.h"

/* Stranding weighs so much more than a tight fit, which only chooses among nodes that strand about as much. */
enum { STRANDING_WEIGHT = 10, PRECISION = 100000 };

struct leftover {
    double stranded, least; /* The free shares beyond the scarcest, added up; and that one. */
};

static struct leftover leftover_with(const struct node *node, const struct pod *pod)
{
    double sum = 0, least = 1, kinds = 0;
    for (const int *resource = (const int[]){RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_GPU, -1}; *resource >= 0;
         resource++) {
        if (!node->allocatable[*resource])
            continue;
        int64_t left = node_free(node, *resource) - (pod ? pod_request(pod, *resource).amount : 0);
        double share = (double)MAX(left, 0) / (double)node->allocatable[*resource];
        sum += share;
        least = MIN(least, share);
        kinds++;
    }
    return (struct leftover){sum - kinds * least, least};
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    struct leftover before = leftover_with(node, NULL), after = leftover_with(node, cycle->pod);
    return (int64_t)(PRECISION * (STRANDING_WEIGHT * (before.stranded - after.stranded) - after.least));
}

const struct plugin plugin_least_stranded = {
    .name = "LeastStranded",
    .summary = "the node on which the pod strands least, by using up one resource before the others",
    .points = AT(SCORE),
    .score = score,
    .normalize = normalize_keeping_winner,
};
