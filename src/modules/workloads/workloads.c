/* The workloads module runs a controller for each Deployment, ReplicaSet, StatefulSet, DaemonSet, Job and CronJob. */
#include "modules/workloads/workloads.h"

#include "modules/workloads/settings.h"

static const struct controller_type *const types[] = {
    [CONTROLLER_DEPLOYMENT] = &type_deployment, [CONTROLLER_STATEFUL_SET] = &type_stateful_set,
    [CONTROLLER_DAEMON_SET] = &type_daemon_set, [CONTROLLER_JOB] = &type_job,
    [CONTROLLER_CRON_JOB] = &type_cron_job,
};

void controller_add_set(struct controller *controller, const struct revision *revision)
{
    struct world *world = controller->world;
    vec_push(&controller->sets, arena_copy(world_arena(world), &(struct pod_set){revision}, sizeof(struct pod_set)));
    world_provide_claims(world, revision->spec);
}

struct controller *workloads_add(struct workloads *workloads, const struct controller_spec *spec,
                                 const struct controller_type *type, const char *name)
{
    struct world *world = workloads->world;
    struct controller *controller = arena_new(world_arena(world), struct controller, 1);
    *controller = (struct controller){spec,  type, workloads,
                                      world, name, .state = arena_alloc(world_arena(world), type->state_size)};
    FOR_EACH (revision, spec->revisions)
        controller_add_set(controller, revision);
    vec_push(&workloads->controllers, controller);
    if (type->machine_changed)
        vec_push(&workloads->machine_watchers, controller);
    return controller;
}

struct controller *workloads_find(const struct workloads *workloads, symbol workload)
{
    return map_get(&workloads->by_workload, (uintptr_t)workload);
}

static int64_t under_load(const struct world *world, const struct controller_spec *spec, int64_t amount)
{
    return scale_randomly(amount, load_factor(&world_scenario(world)->load, spec->namespace), world_seed(world),
                          hash_text(0, spec->workload));
}

int64_t controller_replicas_under_load(const struct controller *controller, int64_t replicas)
{
    return under_load(controller->world, controller->spec, replicas);
}

/* Adds the workload's controller. The load decides how many copies of a Job or a CronJob there are. */
static void add_workload(struct workloads *workloads, const struct controller_spec *spec)
{
    struct world *world = workloads->world;
    /* --load makes copies of Jobs and CronJobs, or drops them. A dumped Job is running already, so it is never dropped.
     */
    int64_t copies = spec->kind >= CONTROLLER_JOB
                         ? MAX(under_load(world, spec, 1), spec->kind == CONTROLLER_JOB && spec->is_dumped)
                         : 1;
    if (copies)
        map_put(&workloads->by_workload, (uintptr_t)spec->workload,
                workloads_add(workloads, spec, types[spec->kind], spec->name));
    for (int copy = 2; copy <= copies; copy++)
        workloads_add(workloads, spec, types[spec->kind],
                      arena_format(world_arena(world), "%s%c%d", spec->name, COPY_MARK, copy));
}

static void init(void *state, const void *settings, struct world *world)
{
    *(struct workloads *)state = (struct workloads){world};
    FOR_EACH (spec, world_scenario(world)->controllers)
        add_workload(state, spec);
}

static void stop(void *state)
{
    struct workloads *workloads = state;
    FOR_EACH (controller, workloads->controllers) {
        if ((*controller)->type->stop)
            (*controller)->type->stop(*controller);
        FOR_EACH (set, (*controller)->sets)
            vec_free(&(*set)->pods);
        vec_free(&(*controller)->sets);
    }
    vec_free(&workloads->controllers);
    vec_free(&workloads->machine_watchers);
    map_free(&workloads->by_workload);
}

static void adopt_pod(void *workloads, struct pod_instance *instance, const struct listed_pod *listed)
{
    struct controller *controller = workloads_find(workloads, listed->controller);
    if (!controller)
        return;
    struct owned_pod *owned = owned_pod_add(controller, controller->sets.items[listed->revision], instance);
    if (listed->is_revision_broken)
        owned->set->readiness = listed->readiness;
    /* If the pod is placed afresh, it goes back to the node that its template names, provided that is still there. */
    symbol named = owned->set->revision->spec->node_name;
    if (*named && cluster_find_node(world_cluster(controller->world), named)) {
        instance->names_its_node = true;
        instance->queued.pod.pinned = named;
    }
    if (controller->type->adopt)
        controller->type->adopt(controller, owned);
}

static void on_sync(struct world *world, struct timer *timer)
{
    struct controller *controller = TIMER_OWNER(timer, struct controller, sync);
    if (!controller->is_deleted)
        creation_sync(controller);
}

void controller_wake(struct controller *controller, int64_t time_us)
{
    if (timer_is_set(&controller->sync) && controller->sync_us <= time_us)
        return;
    controller->sync_us = time_us;
    world_set_timer(controller->world, &controller->sync, time_us, EVENT_ARRIVAL, on_sync);
}

void controller_scale(struct controller *controller, int64_t replicas)
{
    if (controller->is_deleted)
        return;
    int64_t change = replicas - controller->replicas;
    controller->replicas = replicas;
    controller->changes++;
    world_note_replicas(controller->world, controller->spec->workload, change);
    controller_wake(controller, world_now_us(controller->world));
}

/* If an earlier set has the revision's template, makes that set the current one again, with the pods that it still
 * has. Returns whether there is such a set. */
static bool roll_back(struct controller *controller, const struct revision *revision)
{
    symbol key = world_intern(controller->world, controller_revision_label(controller->spec));
    symbol hash = labels_get(revision->spec->labels, key);
    for (size_t i = 0; hash && i + 1 < controller->sets.count; i++) {
        struct pod_set *set = controller->sets.items[i];
        if (labels_get(set->revision->spec->labels, key) != hash)
            continue;
        set->revision = revision;
        vec_erase(&controller->sets, i);
        vec_push(&controller->sets, set);
        return true;
    }
    return false;
}

void controller_roll(struct controller *controller, const struct revision *revision)
{
    if (!roll_back(controller, revision))
        controller_add_set(controller, revision);
    controller_wake(controller, world_now_us(controller->world));
}

/* The load reaches a workload with an observed demand through its autoscaler. Other workloads start with more
 * replicas, but with none that an autoscaler would delete at once. */
static int64_t first_replicas(const struct controller *controller, int64_t stated)
{
    const struct controller_spec *spec = controller->spec;
    int64_t scaled = spec->observed_demand.count ? stated : controller_replicas_under_load(controller, stated);
    return spec->autoscaler
               ? MIN(scaled, MAX(stated, scenario_max_replicas(world_scenario(controller->world), spec->autoscaler)))
               : scaled;
}

static void start_controller(struct controller *controller)
{
    const struct controller_spec *spec = controller->spec;
    timer_cancel(&controller->sync);
    if (controller_has_replicas(spec)) {
        int64_t found = spec->kind == CONTROLLER_STATEFUL_SET ? controller->counts.existing : controller->counts.active;
        controller_scale(controller,
                         first_replicas(controller, spec->replicas == AS_MANY_AS_FOUND ? found : spec->replicas));
    }
    if (controller->type->start)
        controller->type->start(controller);
    creation_start(controller);
    controller_wake(controller, world_now_us(controller->world));
}

/* The controllers count their pods before any is lost with a node that is down from the start. */
static void adoption_done(void *state)
{
    struct workloads *workloads = state;
    for (size_t i = 0, count = workloads->controllers.count; i < count; i++)
        start_controller(workloads->controllers.items[i]);
    cron_peaks_start(&workloads->cron_peaks, workloads->world);
}

static void delete_controller(struct controller *controller)
{
    if (controller_has_replicas(controller->spec))
        controller_scale(controller, 0);
    controller->is_deleted = true;
    map_remove(&controller->workloads->by_workload, (uintptr_t)controller->spec->workload);
    if (controller->type->remove)
        controller->type->remove(controller);
    FOR_EACH (set, controller->sets)
        pod_set_delete_all(*set);
    creation_remove(controller);
}

/* Manifests that were read apart do not share their specs, so this compares the hashes of the templates. */
static bool has_same_template(const struct controller *controller, const struct revision *wanted)
{
    symbol key = world_intern(controller->world, controller_revision_label(controller->spec));
    return labels_get(wanted->spec->labels, key) ==
           labels_get(controller_current(controller)->revision->spec->labels, key);
}

/* A new template starts a rollout. The demand and the startup time are the scenario's settings, so they stay. */
static void update_controller(struct controller *controller, const struct controller_spec *applied)
{
    struct controller_spec *spec = arena_copy(world_arena(controller->world), applied, sizeof *applied);
    spec->demand = controller->spec->demand;
    spec->observed_demand = controller->spec->observed_demand;
    spec->startup_us = controller->spec->startup_us;
    controller->spec = spec;
    controller->changes++;
    if (has_same_template(controller, controller_spec_current(spec)))
        controller_current(controller)->revision = controller_spec_current(spec);
    else
        controller_roll(controller, controller_spec_current(spec));
    if (controller_has_replicas(spec) && !spec->omits_replicas)
        controller_scale(controller, controller_replicas_under_load(controller, spec->replicas));
    /* A DaemonSet's new template may suit other nodes. */
    FOR_EACH (machine, world_machines(controller->world))
        if (controller->type->machine_changed)
            controller->type->machine_changed(controller, *machine);
    controller_wake(controller, world_now_us(controller->world));
}

/* A Job cannot be changed, so it is deleted and made again, as `kubectl replace --force` would. A CronJob is made
 * again too, but its Jobs run on. */
static bool object_changed(void *state, const struct object *object, bool is_deleted)
{
    struct workloads *workloads = state;
    if (!g_strv_contains(workload_kinds, object->kind))
        return false;
    const struct controller_spec *spec = object->value;
    struct controller *controller = workloads_find(workloads, spec->workload);
    if (controller && !is_deleted && spec->kind < CONTROLLER_JOB) {
        update_controller(controller, spec);
        return true;
    }
    /* This covers the workload's copies under load. A new controller goes on from the old one's names for pods. */
    uint64_t pods_made = 0;
    size_t count = workloads->controllers.count;
    FOR_EACH (old, workloads->controllers) {
        if ((*old)->spec->workload != spec->workload)
            continue;
        pods_made = MAX(pods_made, (*old)->pods_made);
        if (!is_deleted && spec->kind == CONTROLLER_CRON_JOB)
            (*old)->is_deleted |= (*old)->type == &type_cron_job;
        else if (!(*old)->is_deleted)
            delete_controller(*old);
    }
    if (!is_deleted)
        add_workload(workloads, spec);
    for (size_t i = count; i < workloads->controllers.count; i++) {
        workloads->controllers.items[i]->pods_made = pods_made;
        start_controller(workloads->controllers.items[i]);
    }
    return true;
}

static void finish(void *state)
{
    struct workloads *workloads = state;
    FOR_EACH (item, workloads->controllers) {
        const struct controller *controller = *item;
        if (controller->type->finish)
            controller->type->finish(*item);
        creation_finish(controller);
        if (controller_is_updating(controller) && !controller->spec->rollout.partition)
            warnings_add(
                world_warnings(workloads->world),
                "the update of %s had not finished when the run ended: %" PRId64 " old pods are left, and %" PRId64
                " new ones are not available",
                controller->spec->workload, controller->counts.active - controller_current(controller)->counts.active,
                controller_current(controller)->counts.active - controller_current(controller)->counts.available);
    }
}

static void pod_changed(void *state, const struct pod_instance *instance, enum pod_event event)
{
    if (instance->owned)
        owned_pod_note_change(instance->owned, event);
    struct workloads *workloads = state;
    if (workloads->cron_peaks.has_begun)
        cron_peaks_note_change(&workloads->cron_peaks, workloads->world);
}

static void machine_changed(void *state, const struct machine *machine)
{
    FOR_EACH (controller, ((struct workloads *)state)->machine_watchers)
        (*controller)->type->machine_changed(*controller, machine);
}

/* The reader of dumps reads the workloads' kinds itself, because traces and recordings need their templates too. */
const struct module module_workloads = {
    .name = "workloads",
    .keys = workloads_keys,
    .read_cluster = workloads_read_cluster,
    .configure = workloads_configure,
    .state_size = sizeof(struct workloads),
    .init = init,
    .adopt_pod = adopt_pod,
    .adoption_done = adoption_done,
    .pod_changed = pod_changed,
    .machine_changed = machine_changed,
    .object_changed = object_changed,
    .finish = finish,
    .stop = stop,
};

struct workloads *workloads_of(const struct world *world)
{
    return world_module_state(world, &module_workloads);
}
