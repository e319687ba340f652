/* TargetLoadPacking. Mirrors pkg/trimaran/targetloadpacking/targetloadpacking.go of
 * kubernetes-sigs/scheduler-plugins. See Score there. */
#include "base/clock.h"
#include "plugins/load/target_load.h"
#include "plugins/registry.h"

struct arguments {
    double target, multiplier;
    int64_t default_millicpu;
    bool uses_mean;
};

static const void *configure(struct read_context *in, const struct doc *doc)
{
    /* The metrics come from the simulation, so only the provider's kind matters, and no address is ever called. */
    const struct doc *provider = field_strict_map(doc_get(doc, "metricProvider"),
                                                  NAMES("type", "address", "token", "insecureSkipVerify"), in->err);
    struct arguments arguments = {
        target_load_read(doc, in->err),
        field_number(doc_get(doc, "defaultRequestsMultiplier"), 1.5, 0, 1000, in->err),
        quantity_field(doc_get(field_map(doc_get(doc, "defaultRequests"), in->err), "cpu"), RESOURCE_CPU, MILLI,
                       in->err),
        field_choice(doc_get(provider, "type"), 0, NAMES("KubernetesMetricsServer", "Prometheus", "SignalFx"), in->err),
    };
    return arena_copy(&in->catalog->arena, &arguments, sizeof arguments);
}

static double estimate_of(const struct arguments *arguments, int64_t request, int64_t limit)
{
    return limit     ? (double)limit
           : request ? round((double)request * arguments->multiplier)
                     : (double)arguments->default_millicpu;
}

static double estimate(const struct arguments *arguments, const struct pod *pod)
{
    /* A trace gives the requests of the pod as a whole, so its containers cannot be used. */
    if (pod->requests.cpu.amount != pod->spec->requests.cpu.amount)
        return estimate_of(arguments, pod->requests.cpu.amount, pod->requests.cpu.limit);
    double millicpu = (double)pod->spec->overhead_millicpu;
    FOR_EACH (container, pod->spec->containers)
        millicpu += container->is_sidecar ? 0 : estimate_of(arguments, container->millicpu, container->millicpu_limit);
    return millicpu;
}

static int64_t score(void *state, const struct cycle *cycle, const struct node *node)
{
    const struct arguments *arguments = *(const struct arguments **)state;
    const struct telemetry *telemetry = &cycle->cluster->telemetry;
    struct node_load load = telemetry_of_node(telemetry, node->id);
    if (!load.is_known)
        return 0;
    double millicpu =
        (arguments->uses_mean ? load.mean_millicpu : load.latest_millicpu) + estimate(arguments, cycle->pod);
    /* The measurement may not include the newest pods, so their estimates are added. Pods that were running at time
     * zero have negative start times, and are never added. */
    int64_t shown_until_s = MAX((telemetry->measured_us - MINUTE_US) / SECOND_US, -1);
    for (size_t i = 0; node->latest_start_s > shown_until_s && i < node->pods.count; i++)
        if (node->pods.items[i].pod->start_s > shown_until_s)
            millicpu += estimate(arguments, node->pods.items[i].pod);
    return target_load_score(arguments->target, node, millicpu);
}

const struct plugin plugin_target_load_packing = {
    .name = "TargetLoadPacking",
    .summary = "Trimaran: packs nodes up to a target of measured CPU use, then spreads",
    .arguments =
        NAMES("targetUtilization", "defaultRequests", "defaultRequestsMultiplier", "metricProvider", "watcherAddress"),
    .points = AT(SCORE),
    .needs = NEEDS_TELEMETRY,
    .configure = configure,
    .state_size = sizeof(void *),
    .start = start_with_configured,
    .score = score,
};
