/* Warns of the HorizontalPodAutoscalers that lack what they need to compute their metrics. */
#include "modules/pod_autoscaler/metric_checks.h"

#include "modules/pod_autoscaler/observed_demand.h"

/* Returns NULL if the autoscaler can compute the metric. */
static const char *why_metric_fails(struct read_context *in, const struct controller_spec *controller,
                                    const struct scaling_metric *metric)
{
    const struct pod_spec *spec = controller_spec_current(controller)->spec;
    bool is_cpu = strcmp(metric->name, "cpu") == 0;
    if (metric->kind != TARGET_UTILIZATION ||
        pod_spec_running_request(spec, metric->container, is_cpu ? RESOURCE_CPU : RESOURCE_MEMORY) > 0)
        return demand_curve_of(controller->demand, metric->name) || observed_demand_of(controller, metric) >= 0 ? NULL
               : controller->demand.count ? "the demand lacks it"
                                          : "its status lacks it";
    FOR_EACH (container, spec->containers)
        if ((!*metric->container || container->name == metric->container) &&
            !(is_cpu ? container->millicpu : container->memory_bytes))
            return arena_format(&in->catalog->arena, "a container has no such request (%s)", container->name);
    return arena_format(&in->catalog->arena, "the pods have no container called %s", metric->container);
}

/* As in Kubernetes, one failing metric stops an autoscaler from scaling down. It can scale up while any other works. */
static void check_metrics(struct read_context *in, const struct controller_spec *controller)
{
    bool any_works = false;
    FOR_EACH (metric, controller->autoscaler->metrics)
        any_works |= !why_metric_fails(in, controller, metric);
    FOR_EACH (metric, controller->autoscaler->metrics) {
        const char *cause = why_metric_fails(in, controller, metric);
        if (cause)
            warnings_add(in->warnings, "the metric %s of the autoscaler %s fails, as %s; %s", metric->name,
                         controller->autoscaler->name, cause,
                         any_works ? "so it never scales down, though its other metrics can scale it up"
                                   : "it has no metric that works, so it cannot scale up or down");
    }
}

void pod_autoscalers_check(struct read_context *in, const struct scenario *scenario)
{
    FOR_EACH (controller, scenario->controllers) {
        if (controller->autoscaler && controller_has_demand(controller))
            check_metrics(in, controller);
        else if (controller->autoscaler)
            warnings_add_once(in->warnings, "no demand",
                              "the autoscaler of %s has no demand to go by, not even in its status; such autoscalers "
                              "only keep the replicas within their bounds. Set controllers.%s.demand",
                              controller->name, controller->name);
    }
}
