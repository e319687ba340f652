/* Preemption can go round for ever, as when two victims take turns under a hard spread constraint. A pod that is
 * preempted again and again while nothing else happens is kept from the scheduler until something does. */
#include "world/state.h"

enum { LOOP_PREEMPTIONS = 20, LOOP_NAMES_SHOWN = 8 };

static unsigned recent_disruptions(const struct world *world, const struct pod_instance *instance)
{
    return instance->progress_seen == world->progress ? instance->recent_disruptions : 0;
}

void loops_note_disruption(struct world *world, struct pod_instance *victim)
{
    victim->recent_disruptions = (uint8_t)(recent_disruptions(world, victim) + 1);
    victim->progress_seen = world->progress;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void warn(struct world *world)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (instance, world->instances)
        if ((*instance)->phase != PHASE_GONE && recent_disruptions(world, *instance) > LOOP_PREEMPTIONS / 4)
            g_ptr_array_add(
                names, g_strconcat(instance_pod(*instance)->spec->namespace, "/", instance_pod(*instance)->name, NULL));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_set_size(names, (int)MIN(names->len, LOOP_NAMES_SHOWN));
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    warnings_add_once(&world->warnings, "loop",
                      "preemption or eviction goes round in a loop at %g s, among %s; such a pod is held back until "
                      "something else happens",
                      to_seconds(world->now_us), list);
}

bool loops_hold(struct world *world, struct pod_instance *instance)
{
    if (recent_disruptions(world, instance) < LOOP_PREEMPTIONS)
        return false;
    if (!warnings_have(&world->warnings, "loop"))
        warn(world);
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

void loops_note_progress(struct world *world)
{
    world->progress++;
    FOR_EACH (instance, world->looping) {
        wait_reasons_note_pod(world, *instance);
        scheduler_submit(world->scheduler, &(*instance)->queued, NULL, world->now_us);
    }
    world->looping.count = 0;
}
