/* Preemption can go round for ever, as when two victims take turns under a hard spread constraint. A pod that is
 * preempted again and again while nothing else happens is kept from the scheduler until something does. */
#include "world/state.h"

enum { LOOP_PREEMPTIONS = 20, LOOP_NAMES_SHOWN = 8 };

static unsigned recent_disruptions(const struct world *world, const struct life *life)
{
    return life->progress_seen == world->progress ? life->recent_disruptions : 0;
}

void loops_note_disruption(struct world *world, struct life *victim)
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
    FOR_EACH (life, world->lives)
        if ((*life)->phase != PHASE_GONE && recent_disruptions(world, *life) > LOOP_PREEMPTIONS / 4)
            g_ptr_array_add(names, g_strconcat(life_pod(*life)->spec->namespace, "/", life_pod(*life)->name, NULL));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_set_size(names, (int)MIN(names->len, LOOP_NAMES_SHOWN));
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    notices_add_once(&world->notices, "loop",
                     "preemption or eviction goes round in a loop at %g s, among %s; such a pod is held back until "
                     "something else happens",
                     to_seconds(world->now_us), list);
}

bool loops_hold(struct world *world, struct life *life)
{
    if (recent_disruptions(world, life) < LOOP_PREEMPTIONS)
        return false;
    if (!notices_have(&world->notices, "loop"))
        warn(world);
    applicant_hold(&life->applicant, "a loop of preemptions", world->cluster);
    vec_push(&world->looping, life);
    return true;
}

void loops_forget(struct world *world, const struct life *life)
{
    for (size_t i = world->looping.count; i--;)
        if (world->looping.items[i] == life)
            vec_erase(&world->looping, i);
}

void loops_note_progress(struct world *world)
{
    world->progress++;
    FOR_EACH (life, world->looping) {
        wait_reasons_note_pod(world, *life);
        scheduler_submit(world->scheduler, &(*life)->applicant, NULL, world->now_us);
    }
    world->looping.count = 0;
}
