#include "modules/autoscaling/autoscaler_parts.h"

enum { UNREADY_NODES_BORNE = 3, UNREADY_PERCENT_BORNE = 45, REVERSALS_BORNE = 3 };

struct cluster_autoscaler *cluster_autoscaler_create(struct workloads *workloads, struct drains *drains)
{
    struct world *world = workloads->world;
    const struct autoscaling *rules = &world->scenario->autoscaling;
    struct cluster_autoscaler autoscaler = {
        world, rules, workloads, drains,
        snapshot_create(workloads, workloads->world->scenario->config, rules->least_priority)};
    return g_memdup2(&autoscaler, sizeof autoscaler);
}

void cluster_autoscaler_destroy(struct cluster_autoscaler *autoscaler)
{
    if (!autoscaler)
        return;
    snapshot_destroy(autoscaler->snapshot);
    vec_free(&autoscaler->waiting);
    vec_free(&autoscaler->files);
    vec_free(&autoscaler->booting);
    vec_free(&autoscaler->leaving);
    map_free(&autoscaler->misfits);
    g_free(autoscaler);
}

struct cluster_snapshot *autoscaler_snapshot(struct cluster_autoscaler *autoscaler)
{
    if (!autoscaler->snapshot_is_current)
        snapshot_reset(autoscaler->snapshot);
    autoscaler->snapshot_is_current = true;
    return autoscaler->snapshot;
}

static bool is_healthy(struct world *world)
{
    size_t unready = 0, nodes = 0;
    for (size_t i = 0; world->failed_machines > UNREADY_NODES_BORNE && i < world->machines.count; i++) {
        unready += world->machines.items[i]->unreachable_effects != 0;
        nodes += world->machines.items[i]->exists;
    }
    if (unready <= UNREADY_NODES_BORNE || 100 * unready <= UNREADY_PERCENT_BORNE * nodes)
        return true;
    warnings_add_once(&world->warnings, "unhealthy",
                      "at %g s %zu of the %zu nodes are not Ready, so the autoscaler stops", to_seconds(world->now_us),
                      unready, nodes);
    return false;
}

static void note_reversal(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    autoscaler->reversals += autoscaler->has_scaled_down;
    autoscaler->has_scaled_down = false;
    if (autoscaler->reversals > REVERSALS_BORNE)
        warnings_add_once(&world->warnings, "reversals",
                          "by %g s the autoscaler has removed nodes and added them again %u times while nothing else "
                          "happened: the scheduler does not place the evicted pods as it expects",
                          to_seconds(world->now_us), autoscaler->reversals);
}

/* After the window nothing that it saves is counted. Without one it goes on until the cluster has settled. */
static bool may_scale_down(const struct cluster_autoscaler *autoscaler)
{
    int64_t end_us = scenario_sources_end_us(autoscaler->world->scenario);
    return autoscaler->rules->scales_down &&
           (end_us ? autoscaler->world->now_us <= end_us : autoscaler->reversals <= REVERSALS_BORNE);
}

static void on_loop(struct world *world, struct timer *timer)
{
    struct cluster_autoscaler *autoscaler = TIMER_OWNER(timer, struct cluster_autoscaler, loop);
    autoscaler->last_loop_us = world->now_us;
    autoscaler->snapshot_is_current = false;
    if (autoscaler->progress_seen != world->progress) {
        autoscaler->reversals = 0;
        autoscaler->has_scaled_down = false;
    }
    autoscaler->progress_seen = world->progress;
    if (!is_healthy(world))
        return;
    if (scale_up(autoscaler)) {
        autoscaler->no_scale_down_until_us =
            MAX(autoscaler->no_scale_down_until_us, world->now_us + MAX(autoscaler->rules->after_add_us, 1));
        note_reversal(autoscaler);
    }
    if (may_scale_down(autoscaler))
        scale_down(autoscaler);
}

void autoscaler_wake(struct cluster_autoscaler *autoscaler, int64_t time_us)
{
    int64_t scan_us = autoscaler->rules->scan_us;
    if (timer_is_set(&autoscaler->loop) && autoscaler->loop_us <= time_us)
        return;
    time_us = (MAX(time_us, autoscaler->last_loop_us + 1) + scan_us - 1) / scan_us * scan_us;
    if (timer_is_set(&autoscaler->loop) && autoscaler->loop_us <= time_us)
        return;
    autoscaler->loop_us = time_us;
    event_queue_set(&autoscaler->world->event_queue, &autoscaler->loop, time_us, EVENT_TIMER, on_loop);
}

/* A change at the very time of a scan may come after it, from the scheduler. */
static void note_change(struct cluster_autoscaler *autoscaler)
{
    autoscaler->changes++;
    autoscaler_wake(autoscaler, autoscaler->world->now_us + autoscaler->world->is_scheduling);
}

void cluster_autoscaler_note_pod(struct cluster_autoscaler *autoscaler, const struct pod_instance *instance,
                                 enum pod_event event)
{
    const struct pod *pod = instance_pod(instance);
    if (event == POD_EVENT_SUBMITTED && pod->priority >= autoscaler->rules->least_priority && !pod->pinned)
        vec_push(&autoscaler->waiting, (struct waiting_pod){instance_of(pod), pod->submission});
    note_change(autoscaler);
}

void cluster_autoscaler_note_machine(struct cluster_autoscaler *autoscaler, const struct machine *machine)
{
    struct world *world = autoscaler->world;
    size_t id = machine->node->id;
    if (id == autoscaler->files.count)
        vec_push(&autoscaler->files,
                 arena_copy(&world->arena, &(struct node_file){autoscaler, world->machines.items[id], TIME_NEVER},
                            sizeof(struct node_file)));
    struct node_file *file = autoscaler->files.items[id];
    if (machine->is_booting)
        vec_push(&autoscaler->booting, file);
    for (size_t i = autoscaler->booting.count; !machine->is_booting && i--;)
        if (autoscaler->booting.items[i] == file)
            vec_erase(&autoscaler->booting, i);
    if (!machine->exists)
        removal_forget(file);
    autoscaler->last_join_us = MAX(autoscaler->last_join_us, machine->up_since_us);
    note_change(autoscaler);
}
