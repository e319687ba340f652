/* Breaks endless loops of preemption and eviction, as when two pods preempt each other in turn under a hard spread
 * constraint. A pod that is disrupted again and again while nothing else happens is kept from the scheduler until
 * something does. See base/loop_guard.h. */
#include "world/internal/state.h"

enum { LOOP_NAMES_SHOWN = 8 };

void world_note_disruption(struct world *world, struct pod_instance *victim)
{
    loop_guard_count(&victim->disruptions, &world->progress);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Names the pods that are well on their way to the limit, because a loop has several pods in it. */
static void warn(struct world *world)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (instance, world->instances)
        if ((*instance)->phase != PHASE_GONE &&
            loop_guard_repeats(&(*instance)->disruptions, &world->progress) > LOOP_OF_DISRUPTIONS.repeats / 4)
            g_ptr_array_add(
                names, g_strconcat(instance_pod(*instance)->spec->namespace, "/", instance_pod(*instance)->name, NULL));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_set_size(names, (int)MIN(names->len, LOOP_NAMES_SHOWN));
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    warnings_add(&world->warnings,
                 "preemption or eviction goes round in a loop at %g s, among %s; such a pod is held back until "
                 "something else happens",
                 to_seconds(world->now_us), list);
}

bool loops_hold(struct world *world, struct pod_instance *instance)
{
    if (!loop_is_endless(&instance->disruptions, &world->progress, LOOP_OF_DISRUPTIONS, world->now_us))
        return false;
    if (!world->has_warned_of_loop)
        warn(world);
    world->has_warned_of_loop = true;
    queued_pod_hold(&instance->queued, "a loop of preemptions", world->cluster);
    vec_push(&world->looping, instance);
    return true;
}

void loops_forget(struct world *world, const struct pod_instance *instance)
{
    for (size_t i = world->looping.count; i--;)
        if (world->looping.items[i] == instance)
            vec_erase(&world->looping, i);
}

const struct progress *world_progress(const struct world *world)
{
    return &world->progress;
}

void world_note_progress(struct world *world)
{
    progress_note(&world->progress, world->now_us);
    FOR_EACH (instance, world->looping) {
        wait_reasons_note_pod(world, *instance);
        instance_hand_over(world, *instance, NULL);
    }
    world->looping.count = 0;
}
