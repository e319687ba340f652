/* A pod whose requests grow stays on its node while there is room. The most important pods get that room first. */
#include "modules/right_sizing/displacement.h"

struct room {
    int64_t millicpu, bytes;
};

static int compare_importance(const void *a, const void *b)
{
    const struct listed_pod *left = **(const struct listed_pod **const *)a,
                            *right = **(const struct listed_pod **const *)b;
    if (!left->pinned != !right->pinned)
        return left->pinned ? -1 : 1;
    if (left->spec->priority != right->spec->priority)
        return COMPARE(right->spec->priority, left->spec->priority);
    return left->created_s != right->created_s ? COMPARE(left->created_s, right->created_s) : COMPARE(left, right);
}

/* The pod takes what it has both before and after the change. Returns whether it wants more. */
static bool take_what_it_has(struct room *room, const struct pod_requests *old, struct pod_requests now)
{
    room->millicpu -= MIN(old->cpu.amount, now.cpu.amount);
    room->bytes -= MIN(old->memory.amount, now.memory.amount);
    return now.cpu.amount > old->cpu.amount || now.memory.amount > old->memory.amount;
}

/* Returns whether the pod could take the rest. If not, it gives back what it has. */
static bool take_growth(struct room *room, const struct pod_requests *old, struct pod_requests now)
{
    int64_t millicpu = MAX(now.cpu.amount - old->cpu.amount, 0), bytes = MAX(now.memory.amount - old->memory.amount, 0);
    bool fits = (!millicpu || millicpu <= room->millicpu) && (!bytes || bytes <= room->bytes);
    room->millicpu -= fits ? millicpu : millicpu - now.cpu.amount;
    room->bytes -= fits ? bytes : bytes - now.memory.amount;
    return fits;
}

void displace_grown_pods(struct arena *arena, struct scenario *scenario)
{
    struct map rooms = {0};
    VEC(const struct listed_pod **) grown = {0};
    FOR_EACH (node, scenario->nodes)
        map_put(&rooms, (uintptr_t)(*node)->name,
                g_memdup2(&(struct room){node_spec_allocatable(*node, RESOURCE_CPU),
                                         node_spec_allocatable(*node, RESOURCE_MEMORY)},
                          sizeof(struct room)));
    FOR_EACH (pod, scenario->pods) {
        const struct pod_spec *spec = (*pod)->spec;
        struct room *room = map_get(&rooms, (uintptr_t)(*pod)->node);
        if (room && take_what_it_has(room, &spec->requests, scenario_requests(scenario, spec, spec->requests)))
            vec_push(&grown, pod);
    }
    vec_sort(&grown, compare_importance);
    FOR_EACH (place, grown) {
        struct listed_pod pod = ***place;
        pod.is_displaced = !take_growth(map_get(&rooms, (uintptr_t)pod.node), &pod.spec->requests,
                                        scenario_requests(scenario, pod.spec, pod.spec->requests));
        if (pod.is_displaced)
            **place = arena_copy(arena, &pod, sizeof pod);
    }
    vec_free(&grown);
    map_free_with(&rooms, g_free);
}
