/* Computes the replicas that one metric asks for. Mirrors pkg/controller/podautoscaler/replica_calculator.go:
 * GetResourceReplicas, calcPlainMetricReplicas and groupPods. */
#include "modules/pod_autoscaler/replica_calculator.h"

#include <math.h>

#include "model/quantity.h"

/* The time that one sample of the metrics server covers. */
#define SAMPLE_WINDOW_US (15 * SECOND_US)

/* Returns the pod's request in thousandths. A `roll` event may have changed it from the request in the pod's spec. */
static double request_of(const struct owned_pod *owned, const struct scaling_metric *metric, int resource)
{
    const struct pod *pod = instance_pod(owned->instance);
    const struct pod_spec *spec = scenario_resized_spec(world_scenario(owned->controller->world), pod->spec);
    struct request own = pod_request(pod, resource),
                   usual = resource == RESOURCE_CPU ? spec->requests.cpu : spec->requests.memory;
    int64_t amount = own.amount != usual.amount && !*metric->container
                         ? own.amount
                         : pod_spec_running_request(spec, metric->container, resource);
    return (double)amount * (resource == RESOURCE_CPU ? 1 : MILLI);
}

/* Adds the pod to its group. Its metrics are missing if it ran and its node has died. For CPU, it counts as unready
 * until it has been Ready for one whole sample. */
static void group_pod(struct grouped_pods *groups, const struct owned_pod *owned, const struct scaling_metric *metric,
                      bool is_cpu)
{
    const struct pod_instance *instance = owned->instance;
    bool is_new = !(instance->was_found_placed && !owned->ready_since_us) &&
                  world_now_us(owned->controller->world) - owned->ready_since_us < SAMPLE_WINDOW_US;
    if (is_cpu && is_new)
        groups->holds_until_us = MIN(groups->holds_until_us, owned->ready_since_us + SAMPLE_WINDOW_US);
    bool has_run = instance->node && instance->is_node_down &&
                   instance->node_down_us > instance->bound_us + instance->startup_us - !instance->bound_us;
    struct pod_sum *sum = has_run                                                             ? &groups->missing
                          : !(instance->conditions & CONDITION_SERVING) || (is_cpu && is_new) ? &groups->unready
                                                                                              : &groups->counted;
    double request =
        metric->kind == TARGET_UTILIZATION ? request_of(owned, metric, is_cpu ? RESOURCE_CPU : RESOURCE_MEMORY) : 1;
    *sum = (struct pod_sum){sum->count + 1, sum->requested + request};
    groups->lacks_request |= request == 0;
    groups->serving += !!(instance->conditions & CONDITION_SERVING);
    groups->ready += !!(instance->conditions & CONDITION_READY);
}

static bool is_tolerated(double ratio)
{
    return 1 - AUTOSCALER_TOLERANCE <= ratio && ratio <= 1 + AUTOSCALER_TOLERANCE;
}

static int64_t rounded_up(double replicas)
{
    return (int64_t)ceil(MIN(replicas, INT32_MAX));
}

/* Returns the ratio of the metric to its target. As upstream does, it truncates a utilization to a whole percentage,
 * and an average to whole thousandths. */
static double ratio_of(const struct scaling_metric *metric, double used, double requested)
{
    return floor((metric->kind == TARGET_UTILIZATION ? 100 : 1) * used / requested + 1e-9) / metric->target;
}

static int64_t recommend_by_pods(const struct scaling_metric *metric, const struct grouped_pods *groups, double total,
                                 int64_t replicas)
{
    if (groups->counted.count == 0 || groups->lacks_request)
        return NO_RECOMMENDATION;
    struct pod_sum sum = groups->counted;
    double used = total * sum.count / groups->serving, ratio = ratio_of(metric, used, sum.requested);
    if (groups->missing.count == 0 && (groups->unready.count == 0 || ratio <= 1))
        return is_tolerated(ratio) ? replicas : rounded_up(ratio * sum.count);
    /* The missing and unready pods are now counted too, with assumed values that can only make the change smaller. */
    if (ratio != 1)
        sum = (struct pod_sum){sum.count + groups->missing.count, sum.requested + groups->missing.requested};
    if (ratio > 1)
        sum = (struct pod_sum){sum.count + groups->unready.count, sum.requested + groups->unready.requested};
    if (ratio < 1)
        used += groups->missing.requested *
                (metric->kind == TARGET_UTILIZATION ? MAX(100, metric->target) / 100 : metric->target);
    double cautious = ratio_of(metric, used, sum.requested);
    int64_t recommended = rounded_up(cautious * sum.count);
    bool is_contrary =
        (ratio < 1) != (cautious < 1) || (cautious < 1 ? recommended > replicas : recommended < replicas);
    return is_tolerated(cautious) || is_contrary ? replicas : recommended;
}

struct grouped_pods pods_grouped(const struct controller *controller, const struct scaling_metric *metric)
{
    struct grouped_pods groups = {.holds_until_us = TIME_NEVER};
    bool is_cpu = strcmp(metric->name, "cpu") == 0;
    FOR_EACH (set, controller->sets)
        FOR_EACH (owned, (*set)->pods)
            if (owned_pod_is_active(*owned))
                group_pod(&groups, *owned, metric, is_cpu);
    return groups;
}

int64_t replicas_recommended(const struct controller *controller, const struct scaling_metric *metric,
                             const struct grouped_pods *groups, double total)
{
    if (metric->is_per_pod)
        return recommend_by_pods(metric, groups, total, controller->replicas);
    double ratio = total / metric->target, pods = (double)controller->counts.active;
    if (metric->kind == TARGET_VALUE)
        return is_tolerated(ratio) ? controller->replicas : rounded_up(ratio * groups->ready);
    return pods > 0 && is_tolerated(total / (metric->target * pods)) ? controller->counts.active : rounded_up(ratio);
}
