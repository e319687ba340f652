/* The main loop of the cluster autoscaler 1.34.3. Mirrors cluster-autoscaler/core/static_autoscaler.go, RunOnce. A
 * scan is skipped when nothing has changed since the last one. */
#include "modules/cluster_autoscaler/autoscaler.h"

#include "modules/cluster_autoscaler/dumped_flags.h"

static bool configure(const struct module_loading *loading, void *settings)
{
    FOR_EACH (pool, loading->scenario->fleet->pools)
        if (pool->is_autoscaled)
            return true;
    return false;
}

static void init(void *state, const void *settings, struct world *world)
{
    const struct scenario *scenario = world_scenario(world);
    *(struct cluster_autoscaler *)state = (struct cluster_autoscaler){
        world,
        settings,
        budgets_of(world),
        drains_of(world),
        snapshot_create(world, scenario->config, scenario->node_autoscaling.min_priority),
        .pools_paused_until_us = arena_new(world_arena(world), int64_t, scenario->fleet->pools.count)};
}

static void stop(void *state)
{
    struct cluster_autoscaler *autoscaler = state;
    snapshot_destroy(autoscaler->snapshot);
    vec_free(&autoscaler->waiting);
    vec_free(&autoscaler->tracked_nodes);
    vec_free(&autoscaler->booting);
    vec_free(&autoscaler->leaving);
    vec_free(&autoscaler->destinations);
    map_free(&autoscaler->never_fits);
    map_free(&autoscaler->examined_classes);
    map_free(&autoscaler->unheld_workloads);
}

struct cluster_snapshot *autoscaler_snapshot(struct cluster_autoscaler *autoscaler)
{
    if (!autoscaler->snapshot_is_current)
        snapshot_reset(autoscaler->snapshot);
    autoscaler->snapshot_is_current = true;
    return autoscaler->snapshot;
}

void autoscaler_pause_scale_down(struct cluster_autoscaler *autoscaler, const struct pool *pool, int64_t delay_us)
{
    int64_t *until_us = autoscaler->rules->delays_are_local
                            ? &autoscaler->pools_paused_until_us[pool_index(autoscaler, pool)]
                            : &autoscaler->no_scale_down_until_us;
    *until_us = MAX(*until_us, world_now_us(autoscaler->world) + delay_us);
}

/* While the cluster is unhealthy, the autoscaler only forgets which nodes were unneeded. */
static void stand_still(struct cluster_autoscaler *autoscaler)
{
    g_autoptr(GString) why = g_string_new(NULL);
    cluster_is_unhealthy(autoscaler, why);
    warnings_add_once(world_warnings(autoscaler->world), "unhealthy", "at %g s the autoscaler stops. %s",
                      to_seconds(world_now_us(autoscaler->world)), why->str);
    FOR_EACH (tracked, autoscaler->tracked_nodes)
        (*tracked)->unneeded_since_us = TIME_NEVER;
}

static bool is_in_endless_loop(const struct cluster_autoscaler *autoscaler)
{
    return loop_is_endless(&autoscaler->reversals, world_progress(autoscaler->world), LOOP_OF_NODE_SCALING,
                           world_now_us(autoscaler->world));
}

/* Called after a scale-up. It counts as a reversal if a scale-down came before it with no progress in between. */
static void note_reversal(struct cluster_autoscaler *autoscaler)
{
    struct world *world = autoscaler->world;
    if (loop_guard_repeats(&autoscaler->scale_downs, world_progress(world)))
        loop_guard_count(&autoscaler->reversals, world_progress(world));
    autoscaler->scale_downs = (struct loop_guard){0};
    if (is_in_endless_loop(autoscaler))
        warnings_add_once(world_warnings(world), "reversals",
                          "by %g s the autoscaler has removed nodes and added them again %u times while nothing else "
                          "happened: the scheduler does not place the evicted pods as it expects",
                          to_seconds(world_now_us(world)), (unsigned)autoscaler->reversals.repeats);
}

/* Scale-down stops at the end of the window, because no saving is counted after that. Without a window it goes on
 * until the cluster has settled, or is in an endless loop. */
static bool may_scale_down(const struct cluster_autoscaler *autoscaler)
{
    int64_t end_us = scenario_sources_end_us(world_scenario(autoscaler->world));
    return autoscaler->rules->scales_down &&
           (end_us ? world_now_us(autoscaler->world) <= end_us : !is_in_endless_loop(autoscaler));
}

static void on_loop(struct world *world, struct timer *timer)
{
    struct cluster_autoscaler *autoscaler = TIMER_OWNER(timer, struct cluster_autoscaler, loop);
    autoscaler->last_loop_us = world_now_us(world);
    autoscaler->snapshot_is_current = false;
    if (cluster_is_unhealthy(autoscaler, NULL)) {
        stand_still(autoscaler);
        return;
    }
    if (scale_up(autoscaler))
        note_reversal(autoscaler);
    if (may_scale_down(autoscaler))
        scale_down(autoscaler);
    if (autoscaler->rules->enforces_min_size)
        scale_up_to_minimum(autoscaler);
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
    world_set_timer(autoscaler->world, &autoscaler->loop, time_us, EVENT_TIMER, on_loop);
}

/* Asks for the next scan. A change that the scheduler makes at the very time of a scan comes after that scan. */
static void note_change(struct cluster_autoscaler *autoscaler)
{
    autoscaler->changes++;
    autoscaler_wake(autoscaler, world_now_us(autoscaler->world) + world_is_scheduling(autoscaler->world));
}

static void pod_changed(void *state, const struct pod_instance *instance, enum pod_event event)
{
    struct cluster_autoscaler *autoscaler = state;
    const struct pod *pod = instance_pod(instance);
    if (event == POD_EVENT_SUBMITTED && pod->priority >= autoscaler->rules->min_priority && !pod->pinned &&
        !counts_as_daemon_set_pod(pod->spec))
        vec_push(&autoscaler->waiting, (struct waiting_pod){pod, pod->submission});
    note_change(autoscaler);
}

/* A new quota may admit pods, and a new budget may let a node go. */
static bool object_changed(void *state, const struct object *object, bool is_deleted)
{
    note_change(state);
    return false;
}

static void machine_changed(void *state, const struct machine *machine)
{
    struct cluster_autoscaler *autoscaler = state;
    struct world *world = autoscaler->world;
    size_t id = machine->node->id;
    if (id == autoscaler->tracked_nodes.count)
        vec_push(&autoscaler->tracked_nodes,
                 arena_copy(world_arena(world),
                            &(struct tracked_node){autoscaler, world_machines(world).items[id], TIME_NEVER},
                            sizeof(struct tracked_node)));
    struct tracked_node *tracked = autoscaler->tracked_nodes.items[id];
    if (machine->is_booting)
        vec_push(&autoscaler->booting, tracked);
    for (size_t i = autoscaler->booting.count; !machine->is_booting && i--;)
        if (autoscaler->booting.items[i] == tracked)
            vec_erase(&autoscaler->booting, i);
    if (!machine->exists)
        removal_forget(tracked);
    autoscaler->last_join_us = MAX(autoscaler->last_join_us, machine->up_since_us);
    note_change(autoscaler);
}

static void finish(void *state)
{
    struct cluster_autoscaler *autoscaler = state;
    autoscaler->snapshot_is_current = false;
    waiting_pods pods = waiting_list_unschedulable(autoscaler);
    FOR_EACH (waiting, pods)
        warn_if_unheld(autoscaler, (*waiting)->pod, true);
    vec_free(&pods);
}

/* The metrics nodes_added and nodes_removed are core ones, since any node autoscaler can log a scale-up. */
const struct module module_cluster_autoscaler = {
    .name = "cluster_autoscaler",
    .keys = autoscaler_keys,
    .kinds = dumped_flags_kinds,
    .add_settings = dumped_flags_add_settings,
    .settings_size = sizeof(struct autoscaler_settings),
    .read_cluster = autoscaler_read_settings,
    .configure = configure,
    .state_size = sizeof(struct cluster_autoscaler),
    .init = init,
    .pod_changed = pod_changed,
    .machine_changed = machine_changed,
    .object_changed = object_changed,
    .explain_node = autoscaler_explain_node,
    .explain_pod = autoscaler_explain_pod,
    .finish = finish,
    .stop = stop,
};
