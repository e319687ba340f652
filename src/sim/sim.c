#include "sim/sim.h"

#include "metrics/meter.h"
#include "metrics/period.h"
#include "modules/control_plane.h"
#include "sim/outage_analysis.h"

enum { STEPS_PER_REPORT = 4096 };

static bool play(const struct sim_request *request, struct world *world)
{
    double window_us = (double)MAX(scenario_window_end_us(request->scenario), 1);
    for (uint64_t steps = 1; world_step(world); steps++) {
        if (request->stop && atomic_load_explicit(request->stop, memory_order_relaxed))
            return false;
        if (request->progress && steps % STEPS_PER_REPORT == 0)
            request->progress(request->context, MIN((double)world_now_us(world) / window_us, 1));
    }
    return true;
}

static bool run_once(const struct sim_request *request, struct results *results, struct error *err)
{
    *results = (struct results){0};
    struct world *world = world_create(request->scenario, request->seed, NULL);
    struct meter *meter = meter_create(
        world, request->scenario,
        (struct meter_options){request->sized_pools, request->job_ended, request->observer.context}, results);
    world_observe(world, request->observer);
    struct outage_analysis *analysis = request->scenario->outage ? outage_analysis_create(world) : NULL;
    struct control_plane *plane = control_plane_start(world);
    if (analysis)
        outage_analysis_start(analysis, plane);
    bool finished = play(request, world) && error_pass_on(err, world_error(world));
    if (finished) {
        size_t drains = control_plane_finish(plane), deadlocked = gangs_find_deadlock(world);
        warnings_append(&results->warnings, world_warnings(world));
        warnings_append(&results->warnings, &world_cluster(world)->warnings);
        meter_finish(meter, control_plane_workloads(plane));
        if (analysis)
            outage_analysis_report(analysis, results);
        results->metrics.values[METRIC_DRAINS_UNFINISHED] = (double)drains;
        results->metrics.values[METRIC_GANGS_DEADLOCKED] = (double)deadlocked;
    } else {
        results_free(results);
    }
    outage_analysis_destroy(analysis);
    control_plane_destroy(plane);
    meter_destroy(meter);
    world_destroy(world);
    return finished;
}

/* What the descheduler gains shows only against the same run without it. */
static bool run_baseline(const struct sim_request *request, struct results *results, struct error *err)
{
    static const enum metric pairs[][2] = {{METRIC_BASELINE_CPU_IMBALANCE, METRIC_CPU_IMBALANCE},
                                           {METRIC_BASELINE_NODES_USED, METRIC_NODES_USED_MEAN},
                                           {METRIC_BASELINE_ZONE_SHARE, METRIC_REPLICA_ZONE_SHARE_MEAN},
                                           {METRIC_BASELINE_WAIT, METRIC_WAIT_MEAN}};
    struct scenario without = *request->scenario;
    struct results baseline = {0};
    without.descheduling.is_on = false;
    if (without.descheduling.has_baseline &&
        !run_once(&(struct sim_request){&without, request->seed, .stop = request->stop}, &baseline, err)) {
        results_free(results);
        return false;
    }
    for (size_t period = 0; period < period_count(&without); period++)
        for (size_t i = 0; i < COUNT_OF(pairs); i++)
            period_values(results, period)[pairs[i][0]] =
                without.descheduling.has_baseline ? period_values(&baseline, period)[pairs[i][1]] : NAN;
    results_free(&baseline);
    return true;
}

bool sim_run(const struct sim_request *request, struct results *results, struct error *err)
{
    return run_once(request, results, err) && run_baseline(request, results, err);
}
