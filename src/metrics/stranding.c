/* Estimates the stranded resources from a sample of the workload's pod shapes. A node's free amount of a resource is
 * stranded by the share of the shapes that need the resource and would fit the empty node, but do not fit it now. */
#include "metrics/stranding.h"

#include "base/lanes.h"

struct stranded_node {
    const struct node_spec *spec;
    uint64_t fitting_when_empty; /* A bit for each shape. It is computed again if the node's spec changes. */
};

void stranding_init(struct stranding *stranding, const struct scenario *scenario)
{
    *stranding = (struct stranding){.kernel = scenario->engine.kernel};
    for (size_t i = 0; i < scenario->workload->shapes.count; i++) {
        struct shape shape = scenario->workload->shapes.items[i];
        stranding->negated_millicpu[i] = (double)-shape.millicpu;
        stranding->negated_bytes[i] = (double)-shape.memory_bytes;
        (shape.gpu_milli < MILLI ? stranding->negated_share : stranding->negated_cards)[i] = (double)-shape.gpu_milli;
        bits_assign(&stranding->wanting[CPU], i, shape.millicpu);
        bits_assign(&stranding->wanting[MEMORY], i, shape.memory_bytes);
        bits_assign(&stranding->wanting[GPU], i, shape.gpu_milli);
    }
}

void stranding_free(struct stranding *stranding)
{
    vec_free(&stranding->nodes);
}

/* Returns a bit for each shape that needs no more than this CPU and memory. */
ALWAYS_INLINE uint64_t shapes_within(enum kernel kernel, const struct stranding *stranding, int64_t millicpu,
                                     int64_t bytes)
{
    return both_at_least(kernel, stranding->negated_millicpu, (double)-millicpu, stranding->negated_bytes,
                         (double)-bytes);
}

/* Returns those of the shapes whose GPU request also fits, as a share of one card or as whole cards. Where the GPUs are
 * devices, only `free_milli`, their free sum, counts. */
ALWAYS_INLINE uint64_t without_short_of_cards(enum kernel kernel, const struct stranding *stranding, uint64_t shapes,
                                              const struct node *node, const struct requested *requested,
                                              int64_t free_milli)
{
    if (!(shapes & stranding->wanting[GPU]))
        return shapes;
    if (node->spec->device_gpu_milli)
        return shapes & both_at_least(kernel, stranding->negated_share, (double)-free_milli, stranding->negated_cards,
                                      (double)-free_milli);
    return shapes & both_at_least(kernel, stranding->negated_share, (double)-requested_largest_share(requested),
                                  stranding->negated_cards, (double)(-MAX(requested_free_cards(requested), 0) * MILLI));
}

ALWAYS_INLINE bool add_node(enum kernel kernel, struct stranding *stranding, const struct node_counters *counters,
                            double *stranded)
{
    const struct node *node = counters->node;
    struct stranded_node *known = &stranding->nodes.items[node->id];
    if (known->spec != node->spec) {
        struct requested empty = {.cards = node->requested.cards, .card_milli = (uint16_t[NUMBERED_CARDS]){0}};
        *known = (struct stranded_node){
            node->spec, without_short_of_cards(kernel, stranding,
                                               shapes_within(kernel, stranding, node->allocatable[RESOURCE_CPU],
                                                             node->allocatable[RESOURCE_MEMORY]),
                                               node, &empty, node_spec_gpus(node->spec))};
    }
    int64_t free[MEASURED_RESOURCES];
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++)
        free[resource] = MAX((int64_t)counters->allocatable[resource] - counters->requested[resource], 0);
    uint64_t fitting = node_free(node, RESOURCE_PODS) > 0
                           ? shapes_within(kernel, stranding, free[CPU], free[MEMORY]) & known->fitting_when_empty
                           : 0;
    fitting = without_short_of_cards(kernel, stranding, fitting, node, &node->requested, free[GPU]);
    for (size_t resource = 0; resource < MEASURED_RESOURCES; resource++) {
        uint64_t users = stranding->wanting[resource] & known->fitting_when_empty;
        if (stranding->wanting[resource] && (!users || users & ~fitting))
            stranded[resource] +=
                (double)free[resource] * (1 - ratio((double)bits_count(users & fitting), (double)bits_count(users)));
    }
    return true;
}
PER_KERNEL(bool, add_node, (struct stranding * stranding, const struct node_counters *counters, double *stranded),
           stranding, counters, stranded);

void stranding_sample(struct stranding *stranding, const struct node_stats *node_stats, double *gauges)
{
    double stranded[MEASURED_RESOURCES] = {0};
    vec_reserve(&stranding->nodes, node_stats->by_node.count);
    FOR_EACH (counters, node_stats->by_node)
        if (counters->up)
            add_node_by_kernel[stranding->kernel](stranding, counters, stranded);
    memcpy(gauges + GAUGE_STRANDED, stranded, sizeof stranded);
}
