/* Collects the workloads whose pods the API server refused, and logs them when the run ends. */
#include "world/internal/state.h"

void world_note_refusal(struct world *world, struct refusal refusal)
{
    size_t number = map_number(&world->refusal_numbers, (uintptr_t)refusal.workload);
    if (number == world->refusals.count) {
        vec_push(&world->refusals, refusal);
        return;
    }
    struct refusal *known = &world->refusals.items[number];
    known->reason = refusal.pods ? refusal.reason : known->reason;
    known->pods += refusal.pods;
    known->already += refusal.already;
    known->most = MAX(MAX(known->most, refusal.most), known->pods + known->already);
}

void refusals_note_pod(struct world *world, struct pod pod, const char *reason)
{
    pod.name = world_intern(world, pod.name);
    world_note_refusal(world, (struct refusal){world_intern(world, FORMAT("%s/Pod/%s", pod.spec->namespace, pod.name)),
                                               pod, reason, .pods = 1, .most = 1});
}

refusal_list world_refusals(const struct world *world)
{
    return (refusal_list){world->refusals.items, world->refusals.count};
}

void refusals_log(struct world *world)
{
    static const struct logged_event_type refused = {"refused"}, already_refused = {"already-refused"};
    FOR_EACH (refusal, world->refusals) {
        if (refusal->pods || !refusal->already)
            world_log(world, (struct logged_event){&refused, refusal->workload, refusal->most - refusal->already,
                                                   refusal->pods, refusal->reason});
        if (refusal->already)
            world_log(world, (struct logged_event){&already_refused, refusal->workload, refusal->already,
                                                   refusal->already, refusal->reason});
    }
}
