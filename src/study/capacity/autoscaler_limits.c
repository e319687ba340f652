/* Divides each autoscaler's maxReplicas by the replicas that today's load needs. */
#include "study/capacity/autoscaler_limits.h"

#include "text/json_writer.h"

struct autoscaler_limit {
    const struct controller_spec *controller;
    double load;
};

static int compare_limits(const void *a, const void *b)
{
    const struct autoscaler_limit *left = a, *right = b;
    return left->load != right->load ? COMPARE(left->load, right->load)
                                     : strcmp(left->controller->workload, right->controller->workload);
}

size_t autoscaler_limits_put(struct json *json, const struct scenario *scenario, double load)
{
    VEC(struct autoscaler_limit) limits = {0};
    FOR_EACH (controller, scenario->controllers) {
        /* Without a demand, the load multiplies the replicas. */
        double needed = (controller->replicas_needed > 0 ? controller->replicas_needed : controller->replicas) *
                        load_factor(&scenario->load, controller->namespace);
        if (controller->autoscaler && needed > 0 && controller->autoscaler->max_replicas < needed * load * (1 - 1e-9))
            vec_push(&limits, (struct autoscaler_limit){controller, controller->autoscaler->max_replicas / needed});
    }
    vec_sort(&limits, compare_limits);
    json_bool(json, "raises_max_replicas", scenario->load.raises_max_replicas);
    json_begin_list(json, "autoscaler_limits");
    FOR_EACH (limit, limits) {
        json_begin_map(json, NULL);
        json_string(json, "workload", limit->controller->workload);
        json_integer(json, "max_replicas", limit->controller->autoscaler->max_replicas);
        json_number(json, "load", floor(limit->load * 100 + 1e-6) / 100);
        json_end_map(json);
    }
    json_end_list(json);
    size_t count = limits.count;
    vec_free(&limits);
    return count;
}
