#include "world/state.h"

void world_observe(struct world *world, struct observer observer)
{
    vec_push(&world->observers, observer);
}

void world_changing(struct world *world)
{
    FOR_EACH (observer, world->observers)
        if (observer->changing)
            observer->changing(observer->context, world->now_us);
}

void world_tell(struct world *world, const struct life *life, enum news news)
{
    FOR_EACH (observer, world->observers)
        if (observer->pod_changed)
            observer->pod_changed(observer->context, life, news, world->now_us);
}

void world_expect(struct world *world, const struct node *node)
{
    node_prefetch(node);
    FOR_EACH (observer, world->observers)
        if (observer->expect)
            observer->expect(observer->context, node);
}
