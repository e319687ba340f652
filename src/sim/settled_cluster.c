/* Lets a scenario's controllers and its scheduler finish their work. */
#include "sim/settled_cluster.h"

struct scenario scenario_cut_at(const struct scenario *scenario, int64_t time_us)
{
    struct scenario cut = *scenario;
    cut.until_us = MIN(cut.until_us, time_us);
    /* A later `until` must not make the window longer. */
    if (time_us != TIME_NEVER && scenario_sources_end_us(scenario))
        cut.arrivals_end_us = scenario_sources_end_us(scenario);
    return cut;
}

struct world *settled_cluster_create(const struct scenario *scenario, uint64_t seed)
{
    struct world *world = world_create(scenario, seed, NULL);
    world_start(world);
    while (world_step(world))
        continue;
    /* Dead nodes are tainted now, because the scheduler would send pods to them until their failure is noticed. */
    FOR_EACH (machine, world_machines(world))
        if ((*machine)->failed && (*machine)->node->present && !(*machine)->unreachable_effects)
            world_mark_unreachable(world, *machine, EFFECT_NO_SCHEDULE);
    return world;
}
