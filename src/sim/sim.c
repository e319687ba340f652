#include "sim/sim.h"

#include "controllers/control_plane.h"
#include "metrics/meter.h"
#include "sim/aftermath.h"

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

bool sim_run(const struct sim_request *request, struct results *results)
{
    *results = (struct results){0};
    struct world *world = world_create(request->scenario, request->seed, NULL);
    struct meter *meter = meter_create(world, request->scenario, results);
    world_observe(world, request->observer);
    struct aftermath *aftermath = request->scenario->outage ? aftermath_create(world) : NULL;
    struct control_plane *plane = control_plane_start(world);
    if (aftermath)
        aftermath_start(aftermath, plane);
    bool finished = play(request, world);
    if (finished) {
        size_t drains = control_plane_finish(plane);
        notices_append(&results->notices, world_notices(world));
        meter_finish(meter);
        if (aftermath)
            aftermath_report(aftermath, results);
        results->metrics.values[METRIC_DRAINS_UNFINISHED] = (double)drains;
    } else {
        results_free(results);
    }
    aftermath_destroy(aftermath);
    control_plane_destroy(plane);
    meter_destroy(meter);
    world_destroy(world);
    return finished;
}
