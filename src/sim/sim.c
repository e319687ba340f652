/* Runs one scenario with one seed. If a module wants a baseline, the scenario also runs without that module. */
#include "sim/sim.h"

#include "metrics/meter.h"
#include "metrics/metric_table.h"
#include "results/period.h"

enum { STEPS_PER_REPORT = 4096 };

/* Steps the world to its end. Returns false if it was asked to stop. */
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

/* Lets each module fill in its metrics. The baselines are unknown until run_baseline sets them. */
static void report_modules(const struct world *world, struct results *results)
{
    FOR_EACH (active, world_scenario(world)->modules)
        if (active->module->report)
            active->module->report(world_module_state(world, active->module),
                                   &results->metrics.values[module_first_metric(active->module)], results);
    for (enum metric metric = CORE_METRIC_COUNT; metric < metric_count(); metric++)
        for (size_t period = 0; module_metric_of(metric)->baseline_of && period < period_count(world_scenario(world));
             period++)
            period_values(results, period)[metric] = NAN;
}

static bool run_once(const struct sim_request *request, struct results *results, struct error *err)
{
    *results = (struct results){0};
    struct world *world = world_create(request->scenario, request->seed, NULL);
    struct meter *meter = meter_create(
        world, request->scenario,
        (struct meter_options){request->sized_pools, request->job_ended, request->observer.context}, results);
    world_observe(world, request->observer);
    world_start(world);
    bool finished = play(request, world) && error_pass_on(err, world_error(world));
    if (finished) {
        if (request->inspect)
            request->inspect(request->observer.context, world);
        world_finish(world);
        warnings_append(&results->warnings, world_warnings(world));
        warnings_append(&results->warnings, &world_cluster(world)->warnings);
        meter_report(meter);
        report_modules(world, results);
    } else {
        results_free(results);
    }
    meter_destroy(meter);
    world_destroy(world);
    return finished;
}

/* Runs the scenario without the module, and fills in those of the module's metrics that are baselines. */
static bool run_baseline(const struct sim_request *request, const struct module *module, struct results *results,
                         struct error *err)
{
    struct scenario without = *request->scenario;
    without.modules = (__typeof__(without.modules)){0};
    FOR_EACH (active, request->scenario->modules)
        if (active->module != module)
            vec_push(&without.modules, *active);
    struct results baseline = {0};
    bool finished = run_once(&(struct sim_request){&without, request->seed, .stop = request->stop}, &baseline, err);
    for (size_t i = 0; finished && module->metrics[i].info.name; i++)
        for (size_t period = 0; module->metrics[i].baseline_of && period < period_count(&without); period++)
            period_values(results, period)[module_first_metric(module) + i] =
                period_values(&baseline, period)[metric_named(module->metrics[i].baseline_of)];
    results_free(&baseline);
    vec_free(&without.modules);
    return finished;
}

bool sim_run(const struct sim_request *request, struct results *results, struct error *err)
{
    bool finished = run_once(request, results, err);
    FOR_EACH (active, request->scenario->modules)
        if (finished && active->module->wants_baseline && active->module->wants_baseline(active->settings))
            finished = run_baseline(request, active->module, results, err);
    if (!finished)
        results_free(results);
    return finished;
}
