/* LeastStranded: prefers the node on which the pod strands the least. A free resource is stranded when another resource
 * of the node runs out first. The Borg paper names this aim but gives no formula, so the formula is podsim's own, and
 * there is no upstream file. */
#include "plugins/registry.h"
#include "sched/cycle.h"

/* Stranding weighs ten times as much as a tight fit, which therefore only decides among nodes that strand about as
 * much. */
enum { STRANDING_WEIGHT = 10, PRECISION = 100000 };

struct leftover {
    /* `scarcest` is the smallest free share of any resource. `stranded` is the sum of what the others have beyond
     * it. */
    double stranded, scarcest;
};

static struct leftover leftover_with(const struct node *node, const struct pod *pod)
{
    double sum = 0, scarcest = 1, kinds = 0;
    for (const int *resource = (const int[]){RESOURCE_CPU, RESOURCE_MEMORY, RESOURCE_GPU, -1}; *resource >= 0;
         resource++) {
        if (!node->allocatable[*resource])
            continue;
        int64_t left = node_free(node, *resource) - (pod ? pod_request(pod, *resource).amount : 0);
        double share = (double)MAX(left, 0) / (double)node->allocatable[*resource];
        sum += share;
        scarcest = MIN(scarcest, share);
        kinds++;
    }
    return (struct leftover){sum - kinds * scarcest, scarcest};
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    struct leftover before = leftover_with(node, NULL), after = leftover_with(node, cycle->pod);
    return (int64_t)(PRECISION * (STRANDING_WEIGHT * (before.stranded - after.stranded) - after.scarcest));
}

const struct plugin plugin_least_stranded = {
    .name = "LeastStranded",
    .summary = "the node on which the pod strands least, by using up one resource before the others",
    .points = AT(SCORE),
    .score = score,
    .normalize = normalize_keeping_winner,
};
