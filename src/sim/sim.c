#include "sim/sim.h"

#include "metrics/meter.h"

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
    world_populate(world);
    bool finished = play(request, world);
    if (finished) {
        notices_append(&results->notices, world_notices(world));
        meter_finish(meter);
    } else {
        results_free(results);
    }
    meter_destroy(meter);
    world_destroy(world);
    return finished;
}
