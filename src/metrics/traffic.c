/* Integrates each workload's demand curve against the requests of its serving pods. It uses the CPU curve, or the
 * memory curve if there is none for CPU. */
#include "metrics/traffic.h"

#include "model/quantity.h"

struct served_workload {
    const struct demand_curve *curve;
    int resource;
    double load, supplied; /* The factor on the demand, and the requests of the pods that are up. */
    size_t cursor;         /* How far the curve has been read. */
    int64_t since_us;
};

struct period_traffic {
    double asked[2], unserved[2]; /* Of CPU and memory. */
};

void traffic_init(struct traffic *traffic, const struct scenario *scenario)
{
    *traffic = (struct traffic){scenario};
    FOR_EACH (controller, scenario->controllers) {
        const struct demand_curve *cpu = demand_curve_of(controller->demand, "cpu"),
                                  *curve = cpu ? cpu : demand_curve_of(controller->demand, "memory");
        if (!curve)
            continue;
        vec_push(&traffic->workloads, (struct served_workload){curve, cpu ? RESOURCE_CPU : RESOURCE_MEMORY,
                                                               load_factor(&scenario->load, controller->namespace)});
        map_put(&traffic->by_workload, (uintptr_t)controller->workload, GSIZE_TO_POINTER(traffic->workloads.count));
    }
    vec_cover(&traffic->periods, period_count(scenario) - 1);
}

static void add(struct period_traffic *sums, const struct served_workload *workload, double asked, double length_us)
{
    sums->asked[workload->resource == RESOURCE_MEMORY] += asked * length_us;
    sums->unserved[workload->resource == RESOURCE_MEMORY] += MAX(asked - workload->supplied, 0) * length_us;
}

static void advance(struct traffic *traffic, struct served_workload *workload, int64_t now_us)
{
    const struct demand_curve *curve = workload->curve;
    now_us = MIN(now_us, scenario_window_end_us(traffic->scenario));
    while (workload->since_us < now_us) {
        double asked = demand_curve_at(curve, &workload->cursor, workload->since_us, workload->load);
        int64_t until_us = workload->cursor + 1 < curve->points.count
                               ? MIN(curve->points.items[workload->cursor + 1].time_us, now_us)
                               : now_us;
        for (size_t i = 0; i < traffic->periods.count; i++) {
            struct period period = period_at(traffic->scenario, i);
            add(&traffic->periods.items[i], workload, asked,
                (double)MAX(MIN(until_us, period.to_us) - MAX(workload->since_us, period.from_us), 0));
        }
        workload->since_us = until_us;
    }
}

void traffic_note_pod(struct traffic *traffic, const struct pod_instance *instance, int64_t now_us)
{
    size_t number = GPOINTER_TO_SIZE(map_get(&traffic->by_workload, (uintptr_t)instance->replica_of));
    if (!number || !contribution_change(instance, CONDITION_SERVING))
        return;
    struct served_workload *workload = &traffic->workloads.items[number - 1];
    advance(traffic, workload, now_us);
    workload->supplied += contribution_change(instance, CONDITION_SERVING) *
                          (double)pod_request(instance_pod(instance), workload->resource).amount *
                          (workload->resource == RESOURCE_CPU ? 1 : MILLI);
}

void traffic_report(struct traffic *traffic, int64_t window_end_us, struct results *results)
{
    FOR_EACH (workload, traffic->workloads) {
        advance(traffic, workload, window_end_us);
        if (!window_end_us)
            add(traffic->periods.items, workload,
                demand_curve_at(workload->curve, &workload->cursor, 0, workload->load), 1);
    }
    for (size_t i = 0; i < traffic->periods.count; i++) {
        const struct period_traffic *sums = &traffic->periods.items[i];
        period_values(results, i)[METRIC_DEMAND_UNSERVED] =
            traffic->workloads.count
                ? MAX(ratio(sums->unserved[0], sums->asked[0]), ratio(sums->unserved[1], sums->asked[1]))
                : NAN;
    }
}

void traffic_free(struct traffic *traffic)
{
    vec_free(&traffic->workloads);
    vec_free(&traffic->periods);
    map_free(&traffic->by_workload);
}
