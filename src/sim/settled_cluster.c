/* Lets a scenario's controllers and its scheduler finish their work. */
#include "sim/settled_cluster.h"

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
