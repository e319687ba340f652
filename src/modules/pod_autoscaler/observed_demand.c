/* Multiplies the averages in an autoscaler's status by the pods that they were measured on. */
#include "modules/pod_autoscaler/observed_demand.h"

#include "model/quantity.h"

typedef VEC(const struct pod_spec *) spec_array;

static void free_specs(void *specs)
{
    vec_free((spec_array *)specs);
    g_free(specs);
}

/* Returns the request that the metric is measured against, in thousandths. */
static double request_milli(const struct pod_spec *spec, symbol metric, symbol container)
{
    bool is_cpu = strcmp(metric, "cpu") == 0;
    return (double)pod_spec_running_request(spec, container, is_cpu ? RESOURCE_CPU : RESOURCE_MEMORY) *
           (is_cpu ? 1 : MILLI);
}

/* `pods` has the specs of the workload's running pods. If the input lacks those, the status says how many there are. */
static double total_of(const struct controller_spec *controller, const struct observed_metric *metric,
                       const spec_array *pods)
{
    double replicas = controller->autoscaler->status.replicas ? controller->autoscaler->status.replicas
                      : pods                                  ? (double)pods->count
                                                              : controller->replicas,
           requested =
               pods ? 0
                    : replicas * request_milli(controller->revisions.items[0].spec, metric->name, metric->container);
    for (size_t i = 0; pods && i < pods->count; i++)
        requested += request_milli(pods->items[i], metric->name, metric->container);
    if (metric->percent >= 0 && requested > 0)
        return metric->percent / 100 * requested;
    if (metric->average_milli >= 0)
        return metric->average_milli * (metric->is_per_pod && pods ? (double)pods->count : replicas);
    return metric->value_milli * replicas;
}

static bool is_wanted(const struct pod_autoscaler *scaler, const struct observed_metric *observed)
{
    FOR_EACH (metric, scaler->metrics)
        if (metric->name == observed->name && metric->container == observed->container)
            return true;
    return false;
}

void observed_demands_find(struct arena *arena, struct scenario *scenario)
{
    struct map running = {0};
    FOR_EACH (pod, scenario->objects->pods) {
        if (!scenario->objects->autoscalers.count || !pod->controller || !*pod->node || pod->grace_left_us >= 0)
            continue;
        spec_array *specs = map_get(&running, (uintptr_t)pod->controller);
        if (!specs)
            map_put(&running, (uintptr_t)pod->controller, specs = g_new0(spec_array, 1));
        vec_push(specs, pod->spec);
    }
    FOR_EACH (controller, scenario->controllers) {
        if (!controller->autoscaler || controller->demand.count)
            continue;
        VEC(struct observed_demand) found = {0};
        FOR_EACH (metric, controller->autoscaler->status.metrics) {
            double total = total_of(controller, metric, map_get(&running, (uintptr_t)controller->workload));
            if (total >= 0 && is_wanted(controller->autoscaler, metric))
                vec_push(&found, (struct observed_demand){metric->name, metric->container, total});
        }
        arena_keep(arena, &controller->observed_demand, &found);
    }
    map_free_with(&running, free_specs);
}

double observed_demand_of(const struct controller_spec *controller, const struct scaling_metric *metric)
{
    FOR_EACH (demand, controller->observed_demand)
        if (demand->name == metric->name && demand->container == metric->container)
            return demand->milli;
    return NAN;
}

static double peak_of(const struct demand_curve *curve)
{
    double peak = 0;
    FOR_EACH (point, curve->points)
        peak = MAX(peak, point->milli);
    return peak;
}

double replicas_needed_by(const struct scenario *scenario, const struct controller_spec *controller)
{
    const struct pod_spec *spec = scenario_resized_spec(scenario, controller_spec_current(controller)->spec);
    double needed = 0;
    FOR_EACH (metric, controller->autoscaler->metrics) {
        const struct demand_curve *curve = demand_curve_of(controller->demand, metric->name);
        double total = !curve                         ? observed_demand_of(controller, metric)
                       : metric->kind == TARGET_VALUE ? NAN
                                                      : peak_of(curve),
               each = metric->target * (metric->kind == TARGET_UTILIZATION
                                            ? request_milli(spec, metric->name, metric->container) / 100
                                            : 1);
        needed = each > 0 ? fmax(needed, total / each) : needed;
    }
    return needed;
}
