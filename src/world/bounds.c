/* Stops a run before any sum over its pods, its nodes or its times could overflow. */
#include "world/internal/state.h"

#define TOTAL_LIMIT ((int64_t)1 << 61)
#define CLOCK_LIMIT_US (2 * TIME_LIMIT_US)

static bool is_within_limit(struct world *world, __int128_t total, int resource, const char *holders)
{
    return total <= TOTAL_LIMIT ||
           error_at(&world->error, (struct where){0}, "check the unit",
                    "at %g s the %s of all %s together is past the limit of 2Ei", to_seconds(world->now_us),
                    world->scenario->catalog->resources[resource].name, holders);
}

void bounds_admit_pod(struct world *world, struct pod *pod)
{
    int64_t *asked = world->bounds.asked;
    /* The run has failed, but the controller that is creating pods finishes its sync. Its further pods get no
     * requests, so that no sum overflows. */
    if (failed(&world->error)) {
        struct pod_spec *empty = arena_copy(&world->arena, pod->spec, sizeof *pod->spec);
        empty->other_requests.count = 0;
        pod->spec = empty;
        pod->requests = (struct pod_requests){0};
        return;
    }
    pod_add_requests(pod, asked, 1);
    for (int resource = 0; resource < world->scenario->catalog->resource_count; resource++)
        is_within_limit(world, asked[resource], resource, "pods");
}

void bounds_release_pod(struct world *world, const struct pod *pod)
{
    pod_add_requests(pod, world->bounds.asked, -1);
}

void bounds_count_node(struct world *world, const struct node_spec *spec, int sign)
{
    FOR_EACH (amount, spec->allocatable)
        is_within_limit(world, world->bounds.offered[amount->resource] += (__int128_t)sign * amount->value,
                        amount->resource, "nodes");
}

bool bounds_allow_time(struct world *world, int64_t time_us)
{
    return time_us <= CLOCK_LIMIT_US ||
           error_at(&world->error, (struct where){0}, "check the unit of the durations, or stop it with --until",
                    "the run goes on past the limit of 2000 years");
}

const struct error *world_error(const struct world *world)
{
    return &world->error;
}
