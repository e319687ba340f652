/* Mirrors pkg/scheduler/plugins/binpack/binpack.go of volcano-sh/volcano. Unlike MostAllocated, it counts only the
 * resources that the pod requests, and assumes no default requests. */
#include "plugins/registry.h"
#include "plugins/resources/scored_resources.h"

static const void *configure(struct read_context *in, const struct doc *doc)
{
    scored_resources resources = scored_resources_read(in, doc_get(doc, "resources"), 1000);
    return arena_copy(&in->catalog->arena, &resources, sizeof resources);
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    double sum = 0, weights = 0;
    FOR_EACH (scored, **(const scored_resources **)state) {
        int64_t request = pod_request(cycle->pod, scored->resource).amount,
                allocatable = node->allocatable[scored->resource];
        if (!request)
            continue;
        int64_t used = MIN(node->requested.amounts[scored->resource] + request, allocatable);
        sum += allocatable ? scored->weight * (double)used / (double)allocatable : 0;
        weights += scored->weight;
    }
    return weights > 0 ? (int64_t)(SCORE_MAX * sum / weights) : 0;
}

const struct plugin plugin_binpack = {
    .name = "binpack",
    .summary = "Volcano's score for the fullest node",
    .arguments = NAMES("resources"),
    .points = AT(SCORE),
    .configure = configure,
    .state_size = sizeof(void *),
    .start = start_with_configured,
    .score = score,
};
